package sprints

import (
	"fmt"
	"math"
	"slices"
)

// Cost is an amount of both things that a budget caps.
type Cost struct {
	USD float64
	// Tokens are those of calls without a price.
	Tokens int64
}

func (c Cost) plus(other Cost) Cost {
	// Rounding keeps sums of cents exact, so that a call that just fits is funded.
	return Cost{math.Round((c.USD+other.USD)*1e9) / 1e9, c.Tokens + other.Tokens}
}

func (c Cost) within(budget Budget) bool {
	return c.USD <= budget.USD && c.Tokens <= budget.Tokens
}

// Spend sums what some calls consumed.
type Spend struct {
	Cost
	Calls, Unpriced int
	Elapsed         Duration
	// Most is the dearest single call.
	Most Cost
}

func (s Spend) add(reply Reply) Spend {
	call := Spend{Calls: 1, Elapsed: reply.Elapsed}
	if usage := reply.Usage; usage.CostUSD != nil {
		call.USD = *usage.CostUSD
	} else {
		call.Unpriced, call.Tokens = 1, usage.InputTokens+usage.OutputTokens
	}
	call.Most = call.Cost
	return s.join(call)
}

func (s Spend) join(other Spend) Spend {
	return Spend{
		Cost:  s.plus(other.Cost),
		Calls: s.Calls + other.Calls, Unpriced: s.Unpriced + other.Unpriced, Elapsed: s.Elapsed + other.Elapsed,
		Most: Cost{max(s.Most.USD, other.Most.USD), max(s.Most.Tokens, other.Most.Tokens)},
	}
}

// String gives the cost, and never shows a call without a price as free.
func (s Spend) String() string {
	switch s.Unpriced {
	case 0:
		return fmt.Sprintf("$%.2f", s.USD)
	case s.Calls:
		return "unpriced"
	default:
		return fmt.Sprintf("$%.2f + %d unpriced", s.USD, s.Unpriced)
	}
}

// Spent sums all finished calls.
func (s State) Spent() Spend {
	var total Spend
	for _, role := range Roles() {
		total = total.join(s.Spend[role])
	}
	return total
}

// Overshoot says by how much the budget was exceeded, or "". Calls can cost
// more than was reserved for them, and a running call is not cut off.
func (s State) Overshoot() string {
	switch spent, budget := s.Spent(), s.Config.Budget; {
	case spent.USD > budget.USD:
		return fmt.Sprintf("$%.2f over the budget of $%.2f", spent.USD-budget.USD, budget.USD)
	case spent.Tokens > budget.Tokens:
		return fmt.Sprintf("%d tokens over the budget of %d", spent.Tokens-budget.Tokens, budget.Tokens)
	default:
		return ""
	}
}

// usualCost is what a call of each role costs in a typical sprint.
func usualCost(role Role) float64 {
	if role.OnPanel() {
		return 0.10
	}
	return map[Role]float64{
		ProductOwner: 0.30, TechLead: 0.50, Implementer: 2, Verifier: 0.20, Critic: 0.20, Auditor: 0.80, RetroWriter: 0.50,
	}[role]
}

// likely is what one call of each role reserves: its usual cost, raised to the
// dearest such call so far.
func (s State) likely(roles ...Role) Cost {
	var sum Cost
	for _, role := range roles {
		most := s.Spend[role].Most
		sum = sum.plus(Cost{max(usualCost(role), most.USD), most.Tokens})
	}
	return sum
}

// committed is what is spent, reserved by running calls, and held back so
// that the calls which end a sprint can follow a call of this role.
func (s State) committed(role Role) Cost {
	sum := s.Spent().Cost
	for _, call := range s.Running {
		sum = sum.plus(s.likely(call.Role))
	}
	switch {
	case role == RetroWriter:
		return sum
	case role == Auditor, role == ProductOwner && s.Reviewed:
		return sum.plus(s.likely(RetroWriter))
	default:
		return sum.plus(s.likely(Auditor, RetroWriter))
	}
}

// Fund decides whether a call of the role may start now. If so, limitUSD is its
// reservation plus its share of the money that nobody has reserved.
func (s State) Fund(role Role) (limitUSD float64, ok bool) {
	own := s.likely(role)
	needed := s.committed(role).plus(own)
	if !needed.within(s.Config.Budget) {
		return 0, false
	}
	sharers := max(min(s.Config.Parallel, len(s.storiesWhere((*Story).Unfinished))), 1)
	if role.OnPanel() {
		sharers *= len(Panel())
	}
	return own.USD + (s.Config.Budget.USD-needed.USD)/float64(max(sharers, len(s.Running)+1)), true
}

// Shortfall explains why a call of the role is not funded.
func (s State) Shortfall(role Role) string {
	spent, own, budget := s.Spent(), s.likely(role), s.Config.Budget
	if needed := s.committed(role).plus(own); needed.Tokens > budget.Tokens {
		return fmt.Sprintf("Calls without a price have used %d of %d tokens, and the next %s call would likely bring that to %d.",
			spent.Tokens, budget.Tokens, role, needed.Tokens)
	}
	text := fmt.Sprintf("$%.2f of $%.2f is spent, and the next %s call reserves $%.2f", spent.USD, budget.USD, role, own.USD)
	if held := s.committed(role).USD - spent.USD; held > 0 {
		text += fmt.Sprintf(" beside $%.2f held back to close the sprint", held)
	}
	return text + fmt.Sprintf(". Finishing would take about $%.2f in all.", s.Forecast())
}

// fundsLane reports whether another implementer fits beside all that the
// active lanes still need, so that the money buys finished stories.
func (s State) fundsLane(active []StoryID) bool {
	needed := s.committed(Implementer).plus(s.likely(Implementer))
	for _, id := range active {
		needed = needed.plus(s.likely(s.callsAhead(s.Story(id))...))
	}
	return needed.within(s.Config.Budget)
}

// callsAhead lists the calls that a story needs and has not started, if it passes from here on.
func (s State) callsAhead(story *Story) []Role {
	roles := slices.Concat([]Role{TechLead, Implementer, Verifier, Critic}, Panel())
	switch story.Step() {
	case StepDesign:
	case StepQueued, StepRework, StepImplement:
		roles = roles[1:]
	case StepCheck, StepProve, StepVerify, StepCritique, StepPanel:
		roles = slices.DeleteFunc(roles[2:], func(role Role) bool { return story.Round().Review(role) != nil })
	default:
		return nil
	}
	return slices.DeleteFunc(roles, func(role Role) bool {
		return slices.ContainsFunc(s.Running, func(call Call) bool { return call.Seat == Seat{role, story.ID} })
	})
}

// Forecast is the sprint's likely total in dollars, if no story goes back.
func (s State) Forecast() float64 {
	total := s.committed(Implementer)
	if s.audited {
		total = s.committed(Auditor)
	}
	for _, story := range s.Stories {
		total = total.plus(s.likely(s.callsAhead(story)...))
	}
	return total.USD
}

// Room is how many stories of usual cost the budget has room for, and at least one.
func (s State) Room() int {
	free := s.Config.Budget.USD - s.Spent().USD - s.likely(ProductOwner, Auditor, RetroWriter).USD
	each := s.likely(s.callsAhead(&Story{})...).USD
	return int(max(min(free/each, MaxStories), 1))
}
