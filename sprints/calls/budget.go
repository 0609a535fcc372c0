package calls

import (
	"fmt"
	"math"
	"slices"

	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Budget is a ledger under the settings that price and cap its calls.
type Budget struct {
	Ledger
	config.Settings
}

// Likely is what one call of each role reserves: its usual cost, raised to the
// most expensive such call so far. A call that a subscription covers reserves no dollars.
func (b Budget) Likely(callers ...roles.Role) Cost {
	var sum Cost
	for _, role := range callers {
		most := b.Spend[role].Most
		most.USD = max(most.USD, role.Profile().UsualUSD)
		if b.FlatRate(role) {
			most.USD = 0
		}
		sum = sum.Plus(most)
	}
	return sum
}

// FlatRate reports whether a role's next call is likely to cost no dollars. One
// that does all the same, as a fallback's may, is metered like any other.
func (b Budget) FlatRate(role roles.Role) bool {
	if !b.DefaultUSD {
		return false
	}
	if !b.Config.Fleet.On() {
		return len(b.FlatRateAgents) > 0 && slices.Contains(b.FlatRateAgents, b.Config.RouteOf(role).Name)
	}
	// The workers have logins of their own, which only their calls tell of.
	spend := b.Spend[role]
	if spend.Calls == 0 {
		spend = b.Spent()
	}
	return spend.FlatRate > 0 && spend.Total().USD == 0
}

// OnSubscription reports whether the implementers, who cost the most, are likely to pay no dollars.
func (b Budget) OnSubscription() bool { return b.FlatRate(roles.Implementer) }

// Cap names the limit that applies: "$20.00", or on a subscription its tokens.
func (b Budget) Cap() string {
	if b.OnSubscription() {
		return fmt.Sprintf("%d tokens", b.Config.Budget.Tokens)
	}
	return fmt.Sprintf("$%.2f", b.Config.Budget.USD)
}

// Left is what the finished calls have left. It can be negative.
func (b Budget) Left() Cost { return Cost(b.Config.Budget).Minus(b.Spent().Total()) }

// Overshoot says by how much the budget was exceeded, or "". A call
// shows its usage only after it has spent it.
func (b Budget) Overshoot() string {
	switch spent, budget := b.Spent().Total(), b.Config.Budget; {
	case spent.USD > budget.USD:
		return fmt.Sprintf("$%.2f over the budget of $%.2f", spent.USD-budget.USD, budget.USD)
	case spent.Tokens > budget.Tokens:
		return fmt.Sprintf("%d tokens over the budget of %d", spent.Tokens-budget.Tokens, budget.Tokens)
	default:
		return ""
	}
}

// Metered returns the budget with what the attempts of running calls have
// consumed so far. A ledger learns that only when a call ends.
func (b Budget) Metered(readings map[ID][]Usage) Budget {
	b.Running = slices.Clone(b.Running)
	for i, call := range b.Running {
		b.Running[i].used = call.cost(b.Config.Prices, readings[call.ID])
	}
	return b
}

// AtCap reports whether the running calls must end, because the budget is used up.
func (b Budget) AtCap() bool {
	var running Cost
	for _, call := range b.Running {
		running = running.Plus(call.used)
	}
	return running.Exhausts(b.Left())
}

// Committed is what is spent, and what the running calls reserve.
func (b Budget) Committed() Cost {
	sum := b.Spent().Total()
	for _, call := range b.Running {
		sum = sum.Plus(b.reserved(call))
	}
	return sum
}

// reserved is a running call's likely cost, or what it has used if that is more.
func (b Budget) reserved(call Call) Cost { return b.Likely(call.Role).AtLeast(call.used) }

// Fund decides whether the call may start now. If so, limitUSD is its share of
// what remains, and at least its reservation. The limits of the calls that run
// at once never add up to more than remains.
func (r Request) Fund() (limitUSD float64, ok bool) {
	own, taken := r.Likely(r.Role), r.Committed().Plus(r.HeldBack)
	for _, call := range r.Running {
		taken = taken.Plus(Cost{USD: max(call.LimitUSD-r.reserved(call).USD, 0)})
	}
	if !taken.Plus(own).Within(r.Config.Budget) {
		return 0, false
	}
	// A share for a call that costs no dollars would only keep them from the others.
	if r.FlatRate(r.Role) {
		return 0, true
	}
	remains := r.Left().USD - r.HeldBack.USD
	share := min(remains/float64(max(r.Sharers, 1)), r.Config.Budget.USD-taken.USD)
	return max(wholeCents(share), own.USD), true
}

// Limit is what the call may spend where that agent takes it, or 0 if the agent takes no limit.
func (r Request) Limit(agent string) float64 {
	if r.Config.AgentNamed(agent).CLI != config.Claude {
		return 0
	}
	limitUSD, _ := r.Fund()
	return limitUSD
}

// wholeCents rounds down, but not for the error of a float.
func wholeCents(usd float64) float64 {
	return math.Floor(usd*100+1e-8) / 100
}

// needed is the least budget that would fund the call.
func (r Request) needed() Cost { return r.Committed().Plus(r.HeldBack).Plus(r.Likely(r.Role)) }

// ShortOfTokens reports whether the call would pass the cap on tokens.
func (r Request) ShortOfTokens() bool { return r.needed().Tokens > r.Config.Budget.Tokens }

// Shortfall explains why the call is not funded. needsUSD is the budget that would see all the work through.
func (r Request) Shortfall(needsUSD float64) string {
	spent, budget := r.Spent().Total(), r.Config.Budget
	if r.ShortOfTokens() {
		return fmt.Sprintf("Calls without a price have used %d of %d tokens, and the next %s call would likely bring that to %d.",
			spent.Tokens, budget.Tokens, r.Role, r.needed().Tokens)
	}
	text := fmt.Sprintf("$%.2f of $%.2f is spent", spent.USD, budget.USD)
	if r.Spent().HasEstimate() {
		text += fmt.Sprintf(" ($%.2f of it estimated)", r.Spent().Estimated.USD)
	}
	text += fmt.Sprintf(", and the next %s call reserves $%.2f", r.Role, r.Likely(r.Role).USD)
	if held := r.Committed().Plus(r.HeldBack).USD - spent.USD; held > 0 {
		text += fmt.Sprintf(" beside $%.2f held back to close the sprint", held)
	}
	return text + fmt.Sprintf(". Finishing would take about $%.2f in all.", needsUSD)
}

// Allowance lets a fleet's worker hold a call to the budget while no driver is running.
type Allowance struct {
	Call Start
	// Left is all that was left when the call started. Share is the part of it
	// that the call can spend whatever the others do.
	Left, Share Cost
	Prices      map[string]config.Price
}

// Allowance returns that of a call which is about to start, with the limit that Fund gave it.
func (b Budget) Allowance(call Start, limitUSD float64) *Allowance {
	left := b.Left()
	share := Cost{USD: limitUSD, Tokens: left.Tokens / int64(max(b.Config.MaxJobs, 1))}
	return &Allowance{Call: call, Left: left, Share: share, Prices: b.Config.Prices}
}

// ShareUsedBy reports whether the call's attempts have used its share.
func (a Allowance) ShareUsedBy(attempts []Usage) bool {
	return a.Call.cost(a.Prices, attempts).Exhausts(a.Share)
}

// ExhaustedBy reports whether the call's attempts have used all that was left.
func (a Allowance) ExhaustedBy(attempts []Usage) bool {
	return a.Call.cost(a.Prices, attempts).Exhausts(a.Left)
}
