package sprints

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// UsualCost is what a call of each role costs in a typical sprint.
func UsualCost(role roles.Role) float64 {
	if role.OnPanel() {
		return 0.10
	}
	return map[roles.Role]float64{
		roles.ProductOwner: 0.30, roles.TechLead: 0.50, roles.Implementer: 2, roles.Verifier: 0.20, roles.Critic: 0.20, roles.Auditor: 0.80, roles.RetroWriter: 0.50, roles.Triager: 0.20,
		roles.LeanPanel: 0.30, roles.GateMeasurer: 0.40, roles.MasterPlanner: 0.50, roles.Tuner: 0.50,
	}[role]
}

// UsualTime is a guess at how long a call takes, for a role without a history.
func UsualTime(role roles.Role) config.Duration {
	minutes := map[roles.Role]int{roles.Implementer: 10, roles.Auditor: 5, roles.LeanPanel: 4, roles.TechLead: 3, roles.Verifier: 3, roles.Critic: 3, roles.GateMeasurer: 3}[role]
	return config.Duration(time.Duration(cmp.Or(minutes, 2)) * time.Minute)
}

// Likely is what one call of each role reserves: its usual cost, raised to the
// dearest such call so far. A call that a subscription covers reserves no dollars.
func (s State) Likely(roles ...roles.Role) calls.Cost {
	var sum calls.Cost
	for _, role := range roles {
		most := s.Spend[role].Most
		most.USD = max(most.USD, UsualCost(role))
		if s.FlatRate(role) {
			most.USD = 0
		}
		sum = sum.Plus(most)
	}
	return sum
}

// heldBack is kept for the calls that end a sprint, so that they can follow a call of this role.
func (s State) heldBack(role roles.Role) calls.Cost { return s.Likely(s.Closers(role)...) }

// Closers lists the roles that still have to close the sprint after a call of this one.
func (s State) Closers(role roles.Role) []roles.Role {
	switch {
	case role == roles.RetroWriter, s.Purpose != ForSprint, role == roles.GateMeasurer && s.Retro != nil:
		return nil
	case role == roles.Auditor, role == roles.ProductOwner && s.Reviewed, role == roles.GateMeasurer && s.audited:
		return []roles.Role{roles.RetroWriter}
	default:
		return []roles.Role{roles.Auditor, roles.RetroWriter}
	}
}

// committed is what is spent, reserved by running calls, and held back.
func (s State) committed(role roles.Role) calls.Cost {
	sum := s.Spent().Total().Plus(s.heldBack(role))
	for _, call := range s.Running {
		sum = sum.Plus(s.reserved(call))
	}
	return sum
}

// reserved is a running call's likely cost, or what it has used if that is more.
func (s State) reserved(call Call) calls.Cost { return s.Likely(call.Role).AtLeast(call.used) }

// Fund decides whether a call of the role may start now. If so, limitUSD is its
// share of what remains, and at least its reservation. The limits of the calls
// that run at once never add up to more than remains.
func (s State) Fund(role roles.Role) (limitUSD float64, ok bool) {
	own, taken, budget := s.Likely(role), s.committed(role), s.Config.Budget
	for _, call := range s.Running {
		taken = taken.Plus(calls.Cost{USD: max(call.limitUSD-s.reserved(call).USD, 0)})
	}
	if !taken.Plus(own).Within(budget) {
		return 0, false
	}
	// A share for a call that costs no dollars would only keep them from the others.
	if s.FlatRate(role) {
		return 0, true
	}
	remains := s.Left().USD - s.heldBack(role).USD
	share := min(remains/s.sharers(role, remains), budget.USD-taken.USD)
	return max(wholeCents(share), own.USD), true
}

// wholeCents rounds down, but not for the error of a float.
func wholeCents(usd float64) float64 {
	return math.Floor(usd*100+1e-8) / 100
}

// sharers is how many calls like this one may come to run at once on that much money.
func (s State) sharers(role roles.Role, usd float64) float64 {
	if role == roles.TechLead && s.Ceremony() == InPlanning {
		undesigned := s.storiesWhere(func(story *Story) bool { return story.Step() == pipeline.StepDesign })
		return max(min(float64(min(len(undesigned), s.Config.MaxJobs)), math.Floor(usd/s.Likely(role).USD)), 1)
	}
	p := s.PipelineFor(&Story{})
	// As in fundsLane, the last lane to start needs only its implementer's money.
	affordable := 1 + math.Floor((usd-s.Likely(roles.Implementer).USD)/s.Likely(append(p.Callers(), roles.Implementer)...).USD)
	underWay := s.storiesWhere(func(story *Story) bool { return story.underWay() && s.Runnable(story) })
	possible := min(s.Config.Parallel, len(s.storiesWhere((*Story).Unfinished)))
	lanes := max(min(float64(possible), max(affordable, float64(len(underWay)))), 1)
	return lanes * float64(max(len(s.Rules.Pipelines[pipeline.Full].StepOf(role).Verdicts), 1))
}

// Shortfall explains why a call of the role is not funded, and what budget the sprint needs.
func (s State) Shortfall(role roles.Role, needsUSD float64) string {
	spent, own, budget := s.Spent().Total(), s.Likely(role), s.Config.Budget
	if needed := s.committed(role).Plus(own); needed.Tokens > budget.Tokens {
		return fmt.Sprintf("Calls without a price have used %d of %d tokens, and the next %s call would likely bring that to %d.",
			spent.Tokens, budget.Tokens, role, needed.Tokens)
	}
	text := fmt.Sprintf("$%.2f of $%.2f is spent", spent.USD, budget.USD)
	if s.Spent().HasEstimate() {
		text += fmt.Sprintf(" ($%.2f of it estimated)", s.Spent().Estimated.USD)
	}
	text += fmt.Sprintf(", and the next %s call reserves $%.2f", role, own.USD)
	if held := s.committed(role).USD - spent.USD; held > 0 {
		text += fmt.Sprintf(" beside $%.2f held back to close the sprint", held)
	}
	return text + fmt.Sprintf(". Finishing would take about $%.2f in all.", needsUSD)
}

// fundsLane reports whether another implementer fits beside all that the
// active lanes still need, so that the money buys finished stories.
func (s State) fundsLane(active []backlog.StoryID) bool {
	needed := s.committed(roles.Implementer).Plus(s.Likely(roles.Implementer))
	for _, id := range active {
		needed = needed.Plus(s.Likely(s.CallsAhead(s.Story(id))...))
	}
	return needed.Within(s.Config.Budget)
}

// CallsAhead lists the calls that a story needs and has not started, if it passes from here on.
func (s State) CallsAhead(story *Story) []roles.Role {
	p := s.PipelineFor(story)
	var list []roles.Role
	switch step := story.Step(); {
	case step == pipeline.StepDesign:
		list = append([]roles.Role{roles.TechLead, roles.Implementer}, p.Callers()...)
	case step == pipeline.StepQueued, step == pipeline.StepRework, step == pipeline.StepImplement:
		list = append([]roles.Role{roles.Implementer}, p.Callers()...)
	case story.Judging():
		list = story.Round().CallsFor(p.Steps...)
	}
	return slices.DeleteFunc(list, func(role roles.Role) bool {
		return slices.ContainsFunc(s.Running, func(call Call) bool { return call.Assignee == calls.Assignee{role, story.ID} })
	})
}

// ShortOfTokens reports whether it is the cap on tokens that some role's next call would pass.
func (s State) ShortOfTokens() bool {
	return slices.ContainsFunc(roles.All(), func(role roles.Role) bool {
		return s.committed(role).Plus(s.Likely(role)).Tokens > s.Config.Budget.Tokens
	})
}
