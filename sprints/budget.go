package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Budget returns the sprint's calls under its settings.
func (s State) Budget() calls.Budget { return calls.Budget{Ledger: s.Calls, Settings: s.Settings} }

// Request adds to the budget what only the sprint knows of an assignee's next call.
func (s State) Request(assignee calls.Assignee) calls.Request {
	request := calls.Request{Budget: s.Budget(), Assignee: assignee, Hints: s.Story(assignee.Story).Hints()}
	request.HeldBack = request.Likely(s.Closers(assignee.Role)...)
	request.Sharers = sharers(&s, request)
	return request
}

// Hints returns what the story says about who should implement it. A nil story says nothing.
func (s *Story) Hints() (hints calls.Hints) {
	if s == nil {
		return hints
	}
	if s.Design != nil {
		hints.Specialist = s.Design.Specialist
	}
	for _, round := range s.Rounds {
		if round.Counts() && round.Setback != nil {
			hints.FailedAttempts++
		}
	}
	return hints
}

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

// sharers is how many calls like the requested one may come to run at once on the money that remains.
func sharers(s *State, r calls.Request) int {
	usd := r.Left().USD - r.HeldBack.USD
	if r.Role == roles.TechLead && s.Ceremony() == InPlanning {
		undesigned := s.Stories.where(func(story *Story) bool { return story.Step() == pipeline.StepDesign })
		return max(timesWithin(usd, r.Likely(r.Role).USD, min(len(undesigned), s.Config.MaxJobs)), 1)
	}
	possible := min(s.Config.Parallel, len(s.Stories.where((*Story).Unfinished)))
	// As in fundsLane, the last lane to start needs only its implementer's money.
	affordable := 1 + timesWithin(usd-r.Likely(roles.Implementer).USD, r.Likely(append(s.PipelineFor(&Story{}).Callers(), roles.Implementer)...).USD, possible)
	underWay := s.Stories.where(func(story *Story) bool { return story.underWay() && s.Runnable(story) })
	lanes := max(min(possible, max(affordable, len(underWay))), 1)
	return lanes * max(len(s.Rules.Pipelines[pipeline.Full].StepOf(r.Role).Verdicts), 1)
}

// timesWithin is how often a price fits into some dollars, up to a limit.
func timesWithin(usd, price float64, limit int) int {
	if usd >= price*float64(limit) || price == 0 {
		return limit
	}
	return int(max(usd, 0) / price)
}

// fundsLane reports whether another implementer fits beside all that the
// active lanes still need, so that the money buys finished stories.
func fundsLane(s State, active []backlog.StoryID) bool {
	budget := s.Budget()
	needed := budget.Committed().Plus(budget.Likely(append(s.Closers(roles.Implementer), roles.Implementer)...))
	for _, id := range active {
		needed = needed.Plus(budget.Likely(s.CallsAhead(s.Story(id))...))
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
		return s.Calls.Busy(calls.Assignee{role, story.ID})
	})
}
