package sprints

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Metered returns the state with what the attempts of running calls have
// consumed so far. The journal learns that only when a call ends.
func (s State) Metered(readings map[calls.ID][]calls.Usage) State {
	s.Running = slices.Clone(s.Running)
	for i, call := range s.Running {
		s.Running[i].used = costOf(s.Config, call.CallStarted, readings[call.ID])
	}
	return s
}

// AtCap reports whether the running calls must end, because the budget is used up.
func (s State) AtCap() bool {
	var running calls.Cost
	for _, call := range s.Running {
		running = running.Plus(call.used)
	}
	return running.Exhausts(s.Left())
}

// Left is what the finished calls have left of the budget. It can be negative.
func (s State) Left() calls.Cost {
	return calls.Cost(s.Config.Budget).Minus(s.Spent().Total())
}

// Allowance lets a fleet's worker hold a call to the budget while no driver is running.
type Allowance struct {
	Call CallStarted
	// Left is all that was left when the call started. Share is the part of it
	// that the call can spend whatever the others do.
	Left, Share calls.Cost
	Prices      map[string]config.Price
}

// Allowance returns that of a call which is about to start, with the limit that Fund gave it.
func (s State) Allowance(call CallStarted, limitUSD float64) *Allowance {
	left := s.Left()
	share := calls.Cost{USD: limitUSD, Tokens: left.Tokens / int64(max(s.Config.MaxJobs, 1))}
	return &Allowance{Call: call, Left: left, Share: share, Prices: s.Config.Prices}
}

// ShareUsedBy reports whether the call's attempts have used its share.
func (a Allowance) ShareUsedBy(attempts []calls.Usage) bool {
	return costOf(config.Config{Prices: a.Prices}, a.Call, attempts).Exhausts(a.Share)
}

// ExhaustedBy reports whether the call's attempts have used all that was left.
func (a Allowance) ExhaustedBy(attempts []calls.Usage) bool {
	return costOf(config.Config{Prices: a.Prices}, a.Call, attempts).Exhausts(a.Left)
}

// Costed gives the reply of a running call the cost at which it is recorded:
// tokens are priced, and a call that reported nothing counts at its role's estimate.
func (s State) Costed(call CallStarted, reply calls.Reply, now time.Time) calls.Reply {
	elapsed := reply.Elapsed
	if i := slices.IndexFunc(s.Running, func(c Call) bool { return c.ID == call.ID }); i >= 0 && elapsed == 0 {
		// The call was killed together with whatever timed it.
		elapsed = config.Duration(now.Sub(s.Running[i].Began))
	}
	estimate := max(s.Likely(call.Role).USD, UsualCost(call.Role)) * shareOfEstimate(call.Role, reply.Outcome, elapsed)
	reply.Usage = pricedOr(s.Config, call, reply.Usage, estimate)
	reply.Lost = pricedLost(s.Config, call, reply.Lost)
	reply.AtCap = reply.Outcome == calls.OverLimit && !s.canFollow(call, reply)
	return reply
}

// canFollow reports whether a running call that ends with this reply leaves enough for another like it.
func (s State) canFollow(call CallStarted, reply calls.Reply) bool {
	needed := s.Spent().Add(reply).Total().Plus(s.Likely(call.Role)).Plus(s.heldBack(call.Role))
	for _, other := range s.Running {
		if other.ID != call.ID {
			needed = needed.Plus(other.used)
		}
	}
	return needed.Within(s.Config.Budget)
}

// shareOfEstimate is how much of its role's estimate a call that reported nothing counts at.
func shareOfEstimate(role roles.Role, outcome calls.Outcome, elapsed config.Duration) float64 {
	switch {
	case outcome == calls.Interrupted, outcome == calls.OverLimit:
		return min(max(float64(elapsed)/float64(UsualTime(role)), 0), 1)
	case outcome.CutShort():
		// The model turned it away or could not be reached, and it may be tried many times.
		return 0
	default:
		return 1
	}
}

func costOf(c config.Config, call CallStarted, attempts []calls.Usage) calls.Cost {
	var spend calls.Spend
	for _, usage := range PricedAll(c, call, attempts) {
		spend.Count(usage)
	}
	return spend.Total()
}

// pricedLost costs the attempts that a fleet gave up on. It goes by the role's
// usual cost, which never changes, so that a recount gives the same figures.
func pricedLost(c config.Config, call CallStarted, attempts []calls.Usage) (priced []calls.Usage) {
	for _, usage := range attempts {
		priced = append(priced, pricedOr(c, call, usage, UsualCost(call.Role)))
	}
	return priced
}

// pricedOr is Priced, with at least an estimate for a call that reported nothing.
func pricedOr(c config.Config, call CallStarted, usage calls.Usage, estimateUSD float64) calls.Usage {
	usage = Priced(c, call, usage)
	if price, name := priceOf(c, call, usage); usage.Reported() || name != "" && price.Free() {
		return usage
	}
	if usage.Billing == calls.FlatRate {
		usage.OutputTokens, usage.TokensEstimated = max(usage.OutputTokens, TokensFor(estimateUSD)-usage.InputTokens), true
		return usage
	}
	usage.EstimatedUSD = max(usage.EstimatedUSD, estimateUSD)
	return usage
}
