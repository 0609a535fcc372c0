package sprints

import (
	"fmt"
	"math"
	"slices"
)

// usualCost is what a call of each role costs in a typical sprint.
func usualCost(role Role) float64 {
	if role.OnPanel() {
		return 0.10
	}
	return map[Role]float64{
		ProductOwner: 0.30, TechLead: 0.50, Implementer: 2, Verifier: 0.20, Critic: 0.20, Auditor: 0.80, RetroWriter: 0.50, Triager: 0.20,
		LeanPanel: 0.30, GateMeasurer: 0.40, MasterPlanner: 0.50, Tuner: 0.50,
	}[role]
}

// likely is what one call of each role reserves: its usual cost, raised to the
// dearest such call so far. A call that a subscription covers reserves no dollars.
func (s State) likely(roles ...Role) Cost {
	var sum Cost
	for _, role := range roles {
		most := s.Spend[role].Most
		most.USD = max(most.USD, usualCost(role))
		if s.flatRate(role) {
			most.USD = 0
		}
		sum = sum.plus(most)
	}
	return sum
}

// heldBack is kept for the calls that end a sprint, so that they can follow a call of this role.
func (s State) heldBack(role Role) Cost { return s.likely(s.closers(role)...) }

func (s State) closers(role Role) []Role {
	switch {
	case role == RetroWriter, s.Purpose != ForSprint, role == GateMeasurer && s.Retro != nil:
		return nil
	case role == Auditor, role == ProductOwner && s.Reviewed, role == GateMeasurer && s.audited:
		return []Role{RetroWriter}
	default:
		return []Role{Auditor, RetroWriter}
	}
}

// committed is what is spent, reserved by running calls, and held back.
func (s State) committed(role Role) Cost {
	sum := s.Spent().Total().plus(s.heldBack(role))
	for _, call := range s.Running {
		sum = sum.plus(s.reserved(call))
	}
	return sum
}

// reserved is a running call's likely cost, or what it has used if that is more.
func (s State) reserved(call Call) Cost { return s.likely(call.Role).atLeast(call.used) }

// Fund decides whether a call of the role may start now. If so, limitUSD is its
// share of what remains, and at least its reservation. The limits of the calls
// that run at once never add up to more than remains.
func (s State) Fund(role Role) (limitUSD float64, ok bool) {
	own, taken, budget := s.likely(role), s.committed(role), s.Config.Budget
	for _, call := range s.Running {
		taken = taken.plus(Cost{USD: max(call.limitUSD-s.reserved(call).USD, 0)})
	}
	if !taken.plus(own).within(budget) {
		return 0, false
	}
	// A share for a call that costs no dollars would only keep them from the others.
	if s.flatRate(role) {
		return 0, true
	}
	remains := s.left().USD - s.heldBack(role).USD
	share := min(remains/s.sharers(role, remains), budget.USD-taken.USD)
	return max(wholeCents(share), own.USD), true
}

// wholeCents rounds down, but not for the error of a float.
func wholeCents(usd float64) float64 {
	return math.Floor(usd*100+1e-8) / 100
}

// sharers is how many calls like this one may come to run at once on that much money.
func (s State) sharers(role Role, usd float64) float64 {
	if role == TechLead && s.Ceremony() == InPlanning {
		undesigned := s.storiesWhere(func(story *Story) bool { return story.Step() == StepDesign })
		return max(min(float64(min(len(undesigned), s.Config.MaxJobs)), math.Floor(usd/s.likely(role).USD)), 1)
	}
	// As in fundsLane, the last lane to start needs only its implementer's money.
	affordable := 1 + math.Floor((usd-s.likely(Implementer).USD)/s.likely(laneRoles(s.Config.Review)...).USD)
	underWay := s.storiesWhere(func(story *Story) bool { return story.underWay() && s.Runnable(story) })
	possible := min(s.Config.Parallel, len(s.storiesWhere((*Story).Unfinished)))
	lanes := max(min(float64(possible), max(affordable, float64(len(underWay)))), 1)
	if role.OnPanel() {
		return lanes * float64(len(Panel()))
	}
	return lanes
}

// laneRoles lists the calls of a round that passes.
func laneRoles(mode ReviewMode) []Role {
	return append([]Role{Implementer, Verifier, Critic}, mode.voters()...)
}

// Shortfall explains why a call of the role is not funded.
func (s State) Shortfall(role Role) string {
	spent, own, budget := s.Spent().Total(), s.likely(role), s.Config.Budget
	if needed := s.committed(role).plus(own); needed.Tokens > budget.Tokens {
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
	return text + fmt.Sprintf(". Finishing would take about $%.2f in all.", s.Needs())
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
	roles := append([]Role{TechLead}, laneRoles(s.ReviewModeOf(story))...)
	if !story.Output.IsCode() {
		roles = roles[:3]
	}
	switch story.Step() {
	case StepDesign:
	case StepQueued, StepRework, StepImplement:
		roles = roles[1:]
	case StepCheck, StepProve, StepVerify, StepCritique, StepPanel:
		roles = slices.DeleteFunc(roles[2:], func(role Role) bool {
			return slices.ContainsFunc(story.Round().Reviews, func(review Review) bool { return role.Plays(review.Role) })
		})
	default:
		return nil
	}
	return slices.DeleteFunc(roles, func(role Role) bool {
		return slices.ContainsFunc(s.Running, func(call Call) bool { return call.Seat == Seat{role, story.ID} })
	})
}

// Needs is the budget that would see the sprint through. That can be more than
// its Forecast, because a call that turns out cheap has to reserve all the same.
func (s State) Needs() float64 {
	reserved := s.Spent().Total()
	for _, seat := range s.seatsAhead() {
		reserved = reserved.plus(s.likely(seat.Role))
	}
	return max(reserved.USD, s.Forecast())
}

// measurersAhead has a call for each phase that is still to be left through a judged gate.
func (s State) measurersAhead() []Role {
	var calls []Role
	for _, phase := range Phases() {
		judged := slices.ContainsFunc(s.GatesOf(phase), func(gate Gate) bool { return gate.Held && gate.Judged() })
		if judged && phase != PhaseIterate && !s.Phase.After(phase) {
			calls = append(calls, GateMeasurer)
		}
	}
	return calls
}

// Room is how many stories of usual cost the budget has room for, and at least one.
func (s State) Room() int {
	free := s.left().USD - s.likely(append(s.measurersAhead(), ProductOwner, Auditor, RetroWriter)...).USD
	room := s.roomInTokens()
	if needs := s.StoryNeeds(); needs > 0 {
		room = min(room, free/needs)
	}
	return int(max(min(room, MaxStories), 1))
}

// StoryNeeds is what one more story would add to the sprint's Needs.
func (s State) StoryNeeds() float64 {
	roles := s.callsAhead(&Story{})
	return max(s.likely(roles...).USD, s.expectedCost(seatsOn("", roles)).USD)
}

// ShortOfTokens reports whether it is the cap on tokens that some role's next call would pass.
func (s State) ShortOfTokens() bool {
	return slices.ContainsFunc(Roles(), func(role Role) bool {
		return s.committed(role).plus(s.likely(role)).Tokens > s.Config.Budget.Tokens
	})
}
