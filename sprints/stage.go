package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// Purpose says what a journal is the record of, and so which stages it has.
type Purpose string

// The purposes. A fix and a review are lanes on someone else's pull request,
// with no planning, phases, documents or tag.
const (
	ForSprint Purpose = ""
	ForFix    Purpose = "pr-fix"
	ForReview Purpose = "pr-review"
)

// Ceremony groups the stages of a sprint, for people and for timeouts.phase.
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

// A stage is one stretch of a sprint's work. The current stage is the first
// that is pending, so work that is reopened leads back by itself. The ceremony
// and the phase are its labels. Gates and approval guard the way into a phase,
// and State.Phase is the one that the sprint has been let into.
type stage struct {
	ceremony Ceremony
	phase    phases.Phase
	pending  func(*State) bool
	// task is what a driver does once no story has work.
	task Task
}

// stages has the stages of each kind of journal. The last is always pending.
var stages = map[Purpose][]stage{
	ForSprint: {
		{InPlanning, phases.PRD, (*State).NeedsBacklog, DoWriteBacklog},
		{InPlanning, phases.Design, needsPlan, DoPublishPlan},
		{InWaves, phases.Do, hasOpenLanes, DoStopForBudget},
		{InReview, phases.QA, needsBaseCheck, DoCheckBase},
		{InReview, phases.QA, func(s *State) bool { return !s.Reviewed }, DoWriteReview},
		{InAudit, phases.QA, func(s *State) bool { return !s.audited }, DoAudit},
		{InRetro, phases.Report, func(s *State) bool { return s.Retro == nil }, DoWriteRetro},
		{InClose, phases.Archived, func(s *State) bool { return !s.sealed }, DoSeal},
		{InClose, phases.Archived, awaitsOwnPull, DoAttendPull},
		{InClose, phases.Archived, func(s *State) bool { return s.Tag().Commit != s.CloseCommit }, DoTag},
		{InClose, phases.Archived, nil, DoClose},
	},
	ForFix: {
		{InWaves, "", hasOpenLanes, DoStopForBudget},
		{InClose, "", awaitsOwnPull, DoAttendPull},
		{InClose, "", nil, DoClose},
	},
	ForReview: {
		{InClose, "", awaitsOwnPull, DoReviewPull},
		{InClose, "", nil, DoClose},
	},
}

// Ceremonies lists those that such a journal goes through, in order.
func (p Purpose) Ceremonies() []Ceremony {
	return slices.Compact(immutable.Map(stages[p], func(st stage) Ceremony { return st.ceremony }))
}

func needsPlan(s *State) bool {
	return !s.Planning.Published || slices.ContainsFunc(s.Stories, func(story *Story) bool { return designable(s, story) })
}

func hasOpenLanes(s *State) bool { return slices.ContainsFunc(s.Stories, (*Story).Unfinished) }

func awaitsOwnPull(s *State) bool { return s.AwaitsPull("") }

func currentStage(s *State) stage {
	all := stages[s.Purpose]
	return all[slices.IndexFunc(all, func(st stage) bool { return st.pending == nil || st.pending(s) })]
}

// Ceremony returns the ceremony of the current stage.
func (s State) Ceremony() Ceremony { return currentStage(&s).ceremony }

// duePhase is the phase of the current stage. A story that needs a design
// after building began gets it on the way.
func duePhase(s *State) phases.Phase {
	st := currentStage(s)
	if st.ceremony == InPlanning && s.Phase.After(phases.Design) {
		return phases.Do
	}
	return st.phase
}

// requireSprint refuses what needs a part that only a sprint has.
func requireSprint(s *State, part string) error {
	if !s.IsSprint() {
		return Refuse("%s is not a sprint, and has no %s", s.ID, part)
	}
	return nil
}

// requireCeremony refuses what belongs to another ceremony, or to a phase that the sprint has not entered.
func requireCeremony(s *State, ceremony Ceremony, what string) error {
	if now := s.Ceremony(); now != ceremony {
		return Refuse("%s belongs to %s, and %s is in %s", what, ceremony, s.ID, now)
	}
	return requirePhase(s, what, duePhase(s))
}
