package sprints

import (
	"fmt"
	"slices"
	"strings"
)

// Phase is how far a sprint has been let go. The ceremonies say what work is
// left; trust and gates sit on the boundaries between phases.
type Phase string

// The eight phases, in order.
const (
	PhasePRD      Phase = "prd"
	PhasePlan     Phase = "plan"
	PhaseDesign   Phase = "design"
	PhaseDo       Phase = "do"
	PhaseIterate  Phase = "iterate"
	PhaseQA       Phase = "qa"
	PhaseReport   Phase = "report"
	PhaseArchived Phase = "archived"
)

// Phases lists the phases in order.
func Phases() []Phase {
	return []Phase{PhasePRD, PhasePlan, PhaseDesign, PhaseDo, PhaseIterate, PhaseQA, PhaseReport, PhaseArchived}
}

// ParsePhase reads a phase's name, in any case.
func ParsePhase(text string) (Phase, error) {
	if phase := Phase(strings.ToLower(strings.TrimSpace(text))); slices.Contains(Phases(), phase) {
		return phase, nil
	}
	return "", fmt.Errorf("%.60q is no phase: use one of %s", text, joined(Phases()))
}

// After reports whether the phase comes later than the other.
func (p Phase) After(other Phase) bool {
	return slices.Index(Phases(), p) > slices.Index(Phases(), other)
}

// Work says what is done in the phase.
func (p Phase) Work() string {
	return map[Phase]string{
		PhasePRD:      "the product owner writes the backlog",
		PhasePlan:     "the backlog is settled",
		PhaseDesign:   "tech leads design the stories",
		PhaseDo:       "implementers build the stories",
		PhaseIterate:  "implementers mend what was found",
		PhaseQA:       "the review and the audit",
		PhaseReport:   "the retro",
		PhaseArchived: "the close commit and the tag",
	}[p]
}

// usualMoves are open to the user. The driver also goes back wherever reopened work leads.
var usualMoves = map[Phase][]Phase{
	PhasePRD:     {PhasePlan},
	PhasePlan:    {PhaseDesign},
	PhaseDesign:  {PhaseDo},
	PhaseDo:      {PhaseIterate, PhaseQA},
	PhaseIterate: {PhaseDo, PhaseQA},
	PhaseQA:      {PhaseDo, PhaseIterate, PhaseReport},
	PhaseReport:  {PhaseArchived},
}

// legalMoves lists the phases that the sprint may move to, once work, gates and trust allow.
func (s State) legalMoves() []Phase {
	moves := usualMoves[s.Phase]
	if next := s.Next(); next != s.Phase && !slices.Contains(moves, next) {
		return plus(moves, next)
	}
	return slices.Clone(moves)
}

// Next is the phase that a driver moves to now. It is the present one while that has work left.
func (s State) Next() Phase {
	if s.Purpose != ForSprint || s.emptied() {
		return s.Phase
	}
	switch due := s.duePhase(); {
	case due == PhaseDo && s.Phase.After(PhaseDo):
		return PhaseIterate
	case due == PhaseArchived && s.lapsed():
		return PhaseReport
	case !due.After(s.Phase) && !PhaseQA.After(s.Phase):
		return due
	case !due.After(s.Phase):
		return s.Phase
	case s.building() && s.MayIterate():
		return PhaseIterate
	case s.building():
		return PhaseQA
	default:
		return Phases()[slices.Index(Phases(), s.Phase)+1]
	}
}

// duePhase is the phase to which the first work that is left belongs. A story
// that needs a design after building began gets it on the way.
func (s State) duePhase() Phase {
	switch ceremony := s.Ceremony(); {
	case ceremony == InPlanning && s.Phase.After(PhaseDesign), ceremony == InWaves:
		return PhaseDo
	case ceremony == InPlanning && s.NeedsBacklog():
		return PhasePRD
	case ceremony == InPlanning:
		return PhaseDesign
	case ceremony == InReview, ceremony == InAudit:
		return PhaseQA
	case ceremony == InRetro:
		return PhaseReport
	default:
		return PhaseArchived
	}
}

func (s State) building() bool { return s.Phase == PhaseDo || s.Phase == PhaseIterate }

// emptied reports whether every story was dropped, which leaves only the abort.
func (s State) emptied() bool {
	return len(s.Stories) > 0 && !slices.ContainsFunc(s.Stories, func(story *Story) bool { return story.Step() != StepCancelled })
}

// requirePhase refuses work in a phase that it does not belong to. A journal about a pull request has no phases.
func (s State) requirePhase(what string, phases ...Phase) error {
	if s.Purpose == ForSprint && !slices.Contains(phases, s.Phase) {
		return refuse("%s belongs to the phase %s, and %s is in %s", what, phases[0], s.ID, s.Phase)
	}
	return nil
}
