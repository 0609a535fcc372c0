package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// usualMoves are open to the user. The driver also goes back wherever reopened work leads.
var usualMoves = map[phases.Phase][]phases.Phase{
	phases.PRD:     {phases.Plan},
	phases.Plan:    {phases.Design},
	phases.Design:  {phases.Do},
	phases.Do:      {phases.Iterate, phases.QA},
	phases.Iterate: {phases.Do, phases.QA},
	phases.QA:      {phases.Do, phases.Iterate, phases.Report},
	phases.Report:  {phases.Archived},
}

// legalMoves lists the phases that the sprint may move to, once work, gates and trust allow.
func legalMoves(s State) []phases.Phase {
	moves := usualMoves[s.Phase]
	if next := s.NextPhase(); next != s.Phase && !slices.Contains(moves, next) {
		return immutable.Append(moves, next)
	}
	return slices.Clone(moves)
}

// NextPhase is the phase that a driver moves to now. It is the present one while that has work left.
func (s State) NextPhase() phases.Phase {
	if s.Phase == "" || s.Stories.emptied() {
		return s.Phase
	}
	switch due := duePhase(&s); {
	case due == phases.Do && s.Phase.After(phases.Do):
		return phases.Iterate
	case due == phases.Archived && lapsed(s):
		return phases.Report
	case !due.After(s.Phase) && !phases.QA.After(s.Phase):
		return due
	case !due.After(s.Phase):
		return s.Phase
	case s.building() && s.MayIterate():
		return phases.Iterate
	case s.building():
		return phases.QA
	default:
		return phases.All()[slices.Index(phases.All(), s.Phase)+1]
	}
}

func (c Control) building() bool { return c.Phase == phases.Do || c.Phase == phases.Iterate }

// requirePhase refuses work in a phase that it does not belong to. A journal about a pull request has no phases.
func requirePhase(s State, what string, phases ...phases.Phase) error {
	if s.Phase != "" && !slices.Contains(phases, s.Phase) {
		return refuse("%s belongs to the phase %s, and %s is in %s", what, phases[0], s.ID, s.Phase)
	}
	return nil
}
