package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Ceremony is a stage of a sprint.
type Ceremony string

// The six ceremonies, in order.
const (
	InPlanning Ceremony = "planning"
	InWaves    Ceremony = "waves"
	InReview   Ceremony = "review"
	InAudit    Ceremony = "audit"
	InRetro    Ceremony = "retro"
	InClose    Ceremony = "close"
)

// Ceremony returns the first ceremony that has work left.
func (s State) Ceremony() Ceremony {
	awaitsDesign := func(story *Story) bool { return story.Design == nil && s.designable(story) }
	switch {
	case s.Purpose == ForFix && slices.ContainsFunc(s.Stories, (*Story).Unfinished):
		return InWaves
	case s.Purpose == ForPlan:
		return InPlanning
	case s.Purpose != ForSprint:
		return InClose
	case s.NeedsBacklog() || !s.Planning.Published || slices.ContainsFunc(s.Stories, awaitsDesign):
		return InPlanning
	case slices.ContainsFunc(s.Stories, (*Story).Unfinished):
		return InWaves
	case !s.Reviewed:
		return InReview
	case !s.audited:
		return InAudit
	case s.Retro == nil:
		return InRetro
	default:
		return InClose
	}
}

// require refuses what belongs to another ceremony, or to a phase that the sprint has not entered.
func (s State) require(ceremony Ceremony, what string) error {
	if now := s.Ceremony(); now != ceremony {
		return refuse("%s belongs to %s, and %s is in %s", what, ceremony, s.ID, now)
	}
	return s.requirePhase(what, s.duePhase())
}

// reopen voids everything that was concluded about the sprint as a whole.
func (s *State) reopen() {
	s.Reviewed, s.audited, s.Retro, s.sealed = false, false, nil, false
	s.Calls.Clear(calls.Assignee{Role: roles.Auditor}, calls.Assignee{Role: roles.ProductOwner}, calls.Assignee{Role: roles.RetroWriter}, calls.Assignee{Role: roles.GateMeasurer})
	s.liftGateStop()
}
