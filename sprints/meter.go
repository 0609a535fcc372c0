package sprints

import (
	"slices"
	"time"
)

// Metered returns the state with what the attempts of running calls have
// consumed so far. The journal learns that only when a call ends.
func (s State) Metered(readings map[CallID][]Usage) State {
	s.Running = slices.Clone(s.Running)
	for i, call := range s.Running {
		s.Running[i].used = s.Config.costOf(call.CallStarted, readings[call.ID])
	}
	return s
}

func (c Config) costOf(call CallStarted, attempts []Usage) Cost {
	var spend Spend
	for _, usage := range c.PricedAll(call, attempts) {
		spend.count(usage)
	}
	return spend.Total()
}

// AtCap reports whether the running calls must end, because the budget is used up.
func (s State) AtCap() bool {
	var running Cost
	for _, call := range s.Running {
		running = running.plus(call.used)
	}
	return running.exhausts(s.left())
}

// left is what the finished calls have left of the budget. It can be negative.
func (s State) left() Cost {
	return Cost(s.Config.Budget).minus(s.Spent().Total())
}

// exhausts reports whether nothing remains of left. A cap that was met exactly
// does not stop calls that take nothing from it.
func (c Cost) exhausts(left Cost) bool {
	dollars := c.USD > left.USD || c.USD > 0 && c.USD == left.USD
	tokens := c.Tokens > left.Tokens || c.Tokens > 0 && c.Tokens == left.Tokens
	return dollars || tokens
}

// Allowance lets a fleet's worker hold a call to the budget while no driver is running.
type Allowance struct {
	Call CallStarted
	// Left is all that was left when the call started. Share is the part of it
	// that the call can spend whatever the others do.
	Left, Share Cost
	Prices      map[string]Price
}

// Allowance returns that of a call which is about to start, with the limit that Fund gave it.
func (s State) Allowance(call CallStarted, limitUSD float64) *Allowance {
	left := s.left()
	share := Cost{USD: limitUSD, Tokens: left.Tokens / int64(max(s.Config.MaxJobs, 1))}
	return &Allowance{Call: call, Left: left, Share: share, Prices: s.Config.Prices}
}

// ShareUsedBy reports whether the call's attempts have used its share.
func (a Allowance) ShareUsedBy(attempts []Usage) bool {
	return Config{Prices: a.Prices}.costOf(a.Call, attempts).exhausts(a.Share)
}

// ExhaustedBy reports whether the call's attempts have used all that was left.
func (a Allowance) ExhaustedBy(attempts []Usage) bool {
	return Config{Prices: a.Prices}.costOf(a.Call, attempts).exhausts(a.Left)
}

// Costed gives the reply of a running call the cost at which it is recorded:
// tokens are priced, and a call that reported nothing counts at its role's estimate.
func (s State) Costed(call CallStarted, reply Reply, now time.Time) Reply {
	elapsed := reply.Elapsed
	if i := slices.IndexFunc(s.Running, func(c Call) bool { return c.ID == call.ID }); i >= 0 && elapsed == 0 {
		// The call was killed together with whatever timed it.
		elapsed = Duration(now.Sub(s.Running[i].Began))
	}
	estimate := max(s.likely(call.Role).USD, usualCost(call.Role)) * shareOfEstimate(call.Role, reply.Outcome, elapsed)
	reply.Usage = s.Config.pricedOr(call, reply.Usage, estimate)
	reply.Lost = s.Config.pricedLost(call, reply.Lost)
	reply.AtCap = reply.Outcome == OverLimit && !s.canFollow(call, reply)
	return reply
}

// canFollow reports whether a running call that ends with this reply leaves enough for another like it.
func (s State) canFollow(call CallStarted, reply Reply) bool {
	needed := s.Spent().Add(reply).Total().plus(s.likely(call.Role)).plus(s.heldBack(call.Role))
	for _, other := range s.Running {
		if other.ID != call.ID {
			needed = needed.plus(other.used)
		}
	}
	return needed.within(s.Config.Budget)
}

// shareOfEstimate is how much of its role's estimate a call that reported nothing counts at.
func shareOfEstimate(role Role, outcome Outcome, elapsed Duration) float64 {
	switch {
	case outcome == Interrupted, outcome == OverLimit:
		return min(max(float64(elapsed)/float64(usualTime(role)), 0), 1)
	case outcome.CutShort():
		// The model turned it away or could not be reached, and it may be tried many times.
		return 0
	default:
		return 1
	}
}

// pricedLost costs the attempts that a fleet gave up on. It goes by the role's
// usual cost, which never changes, so that a recount gives the same figures.
func (c Config) pricedLost(call CallStarted, attempts []Usage) (priced []Usage) {
	for _, usage := range attempts {
		priced = append(priced, c.pricedOr(call, usage, usualCost(call.Role)))
	}
	return priced
}

// pricedOr is Priced, with at least an estimate for a call that reported nothing.
func (c Config) pricedOr(call CallStarted, usage Usage, estimateUSD float64) Usage {
	usage = c.Priced(call, usage)
	if price, name := c.priceOf(call, usage); usage.Reported() || name != "" && price.free() {
		return usage
	}
	if usage.Billing == FlatRate {
		usage.OutputTokens, usage.TokensEstimated = max(usage.OutputTokens, tokensFor(estimateUSD)-usage.InputTokens), true
		return usage
	}
	usage.EstimatedUSD = max(usage.EstimatedUSD, estimateUSD)
	return usage
}
