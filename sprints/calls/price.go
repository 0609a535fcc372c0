package calls

import (
	"time"

	"github.com/scrum-cli/scrum/sprints/config"
)

// CostOf returns what the tokens cost, in dollars.
func CostOf(p config.Price, usage Usage) float64 {
	written := min(plausible(usage.CacheWriteTokens), plausible(usage.InputTokens))
	fresh, read, output := plausible(usage.InputTokens)-written, plausible(usage.CacheReadTokens), plausible(usage.OutputTokens)
	toRead, toWrite := p.Cached()
	return (float64(fresh)*p.Input + float64(output)*p.Output + float64(read)*toRead + float64(written)*toWrite) / 1e6
}

// Priced gives a cost to a call that reported only tokens, if prices has an entry
// for it. Estimated tokens give an estimated cost, with or without an entry.
// A call that a subscription covers loses its cost, so that its tokens count.
func (s Start) Priced(prices map[string]config.Price, usage Usage) Usage {
	if usage.Billing == FlatRate {
		if usage.CostUSD != nil && *usage.CostUSD > 0 {
			usage.CostUSD = nil
		}
		usage.EstimatedUSD = 0
		return usage
	}
	if usage.CostUSD != nil || !usage.HasTokens() {
		return usage
	}
	switch price, name := s.price(prices, usage); {
	case usage.TokensEstimated:
		usage.EstimatedUSD, usage.PricedAs = CostOf(price, usage), name
	case name != "":
		usage.CostUSD = new(CostOf(price, usage))
		usage.EstimatedUSD = 0
		usage.PricedAs = name
	}
	return usage
}

// price finds the entry for the model that a call named, the model that it was
// asked for, or its agent. Without one it returns the typical price and no name.
func (s Start) price(prices map[string]config.Price, usage Usage) (_ config.Price, name string) {
	for _, name := range []string{usage.Model, s.Model, s.Agent} {
		if price, ok := prices[name]; ok {
			return price, name
		}
	}
	return config.TypicalPrice(), ""
}

// cost sums the call's attempts.
func (s Start) cost(prices map[string]config.Price, attempts []Usage) Cost {
	var spend Spend
	for _, usage := range attempts {
		spend.count(s.Priced(prices, usage))
	}
	return spend.Total()
}

// pricedOr is Priced, with at least an estimate for a call that reported nothing.
func (s Start) pricedOr(prices map[string]config.Price, usage Usage, estimateUSD float64) Usage {
	usage = s.Priced(prices, usage)
	if price, name := s.price(prices, usage); usage.Reported() || name != "" && price.Free() {
		return usage
	}
	if usage.Billing == FlatRate {
		usage.OutputTokens = max(usage.OutputTokens, TokensFor(estimateUSD)-usage.InputTokens)
		usage.TokensEstimated = true
		return usage
	}
	usage.EstimatedUSD = max(usage.EstimatedUSD, estimateUSD)
	return usage
}

// TokensFor is how many tokens stand in for an estimate in dollars.
func TokensFor(usd float64) int64 { return int64(usd / config.TypicalPrice().Output * 1e6) }

// PricedLost prices the attempts that a fleet gave up on. It goes by the role's
// usual cost, which never changes, so that a recount gives the same figures.
func (s Start) PricedLost(prices map[string]config.Price, attempts []Usage) (priced []Usage) {
	for _, usage := range attempts {
		priced = append(priced, s.pricedOr(prices, usage, s.Role.Profile().UsualUSD))
	}
	return priced
}

// Recount is what must be added to a spend that has the call, to have it with other lost attempts.
func (c Call) Recount(lost []Usage) Spend {
	reply := c.Result.Reply
	was := Spend{}.Add(reply)
	reply.Lost = lost
	now := Spend{}.Add(reply)
	return Spend{Cost: now.Minus(was.Cost), Estimated: now.Estimated.Minus(was.Estimated), Unpriced: now.Unpriced - was.Unpriced}
}

// Costed gives the reply of a running call the cost at which it is recorded:
// tokens are priced, and a call that reported nothing counts at its role's estimate.
func (r Request) Costed(call Start, reply Reply, now time.Time) Reply {
	elapsed := time.Duration(reply.Elapsed)
	if running, ok := r.Find(call.ID); ok && elapsed == 0 {
		// The call was killed together with whatever timed it.
		elapsed = now.Sub(running.Began)
	}
	usual := call.Role.Profile()
	estimate := max(r.Likely(call.Role).USD, usual.UsualUSD) * shareOfEstimate(reply.Outcome, elapsed, usual.UsualTime)
	reply.Usage = call.pricedOr(r.Config.Prices, reply.Usage, estimate)
	reply.Lost = call.PricedLost(r.Config.Prices, reply.Lost)
	reply.AtCap = reply.Outcome == OverLimit && !r.canFollow(call, reply)
	return reply
}

// shareOfEstimate is how much of its role's estimate a call that reported nothing counts at.
func shareOfEstimate(outcome Outcome, elapsed, usual time.Duration) float64 {
	switch {
	case outcome == Interrupted, outcome == OverLimit:
		return min(max(float64(elapsed)/float64(usual), 0), 1)
	case outcome.CutShort():
		// The model turned it away or could not be reached, and it may be tried many times.
		return 0
	default:
		return 1
	}
}

// canFollow reports whether a running call that ends with this reply leaves enough for another like it.
func (r Request) canFollow(call Start, reply Reply) bool {
	needed := r.Spent().Add(reply).Total().Plus(r.Likely(call.Role)).Plus(r.HeldBack)
	for _, other := range r.Running {
		if other.ID != call.ID {
			needed = needed.Plus(other.used)
		}
	}
	return needed.Within(r.Config.Budget)
}
