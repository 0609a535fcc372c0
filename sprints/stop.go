package sprints

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Cause names why a sprint or a story cannot go on.
type Cause string

// Causes that wait for an answer.
const (
	CauseClarification Cause = "needs-clarification"
	CauseDescope       Cause = "needs-descope"
	CauseEscalated     Cause = "panel-escalated"
	CauseHighRisk      Cause = "high-risk"
	CauseStoryBlocked  Cause = "story-blocked"
	CauseExhausted     Cause = "iteration-exhausted"
	CauseGate          Cause = "quality-gate-fail"
)

// Causes that resuming lifts by calling the role afresh.
const (
	CauseNoVerdict    Cause = "no-verdict"
	CauseCouldNotRule Cause = "could-not-rule"
	CauseAgentFailed  Cause = "agent-failed"
)

// Causes that halt the whole sprint.
const (
	CauseApproval         Cause = "approval-required"
	CauseBudget           Cause = "budget-exceeded"
	CausePhaseTimeout     Cause = "phase-timeout"
	CauseOutage           Cause = "outage"
	CauseBranchMoved      Cause = "branch-moved"
	CauseBranchCheckedOut Cause = "branch-checked-out"
	CausePaused           Cause = "paused"
	CauseInterrupted      Cause = "interrupted"
	CauseBaseRed          Cause = "base-red"
	CausePullWaiting      Cause = "pr-waiting"
	CausePullNeedsUser    Cause = "pr-needs-user"
	CausePullClosed       Cause = "pr-closed"
	CauseElsewhere        Cause = "driven-elsewhere"
	CauseAborted          Cause = "aborted"
)

// NeedsAnswer reports whether resuming alone would meet the same stop again.
func (c Cause) NeedsAnswer() bool {
	return slices.Contains([]Cause{CauseClarification, CauseDescope, CauseEscalated, CauseHighRisk, CauseStoryBlocked, CauseExhausted, CauseGate}, c)
}

// Reason is the coarse class of a stop, for the last line.
type Reason string

// The reasons.
const (
	ReasonAuditFail    Reason = "audit-fail"
	ReasonInconclusive Reason = "inconclusive"
	ReasonUserInput    Reason = "user-input-needed"
)

// Stop is why work cannot go on without the user. It is an error, so that it
// can end whatever was under way.
type Stop struct {
	Cause Cause `json:"cause"`
	// Story and Role say who is stopped, where that is not everyone.
	Story backlog.StoryID `json:"story,omitempty"`
	Role  roles.Role      `json:"role,omitempty"`
	// Detail is the question, or what went wrong.
	Detail string `json:"detail,omitempty"`
}

func (s *Stop) Error() string {
	if s.Story != "" {
		return fmt.Sprintf("%s: %s: %s", s.Story, s.Cause, s.Detail)
	}
	return fmt.Sprintf("%s: %s", s.Cause, s.Detail)
}

// Halts reports whether the stop is everyone's, and not that of one story or role.
func (s Stop) Halts() bool {
	return s.Story == "" && s.Role == ""
}

// Reason classifies the stop.
func (s Stop) Reason() Reason {
	switch {
	case s.Cause == CauseExhausted && s.Role == roles.Auditor:
		return ReasonAuditFail
	case s.Cause == CauseNoVerdict || s.Cause == CauseCouldNotRule:
		return ReasonInconclusive
	default:
		return ReasonUserInput
	}
}

// Choices lists the answers that lift the stop, the most usual first.
func (s Stop) Choices() []Choice {
	var choices []Choice
	switch s.Cause {
	case CauseClarification, CauseDescope:
		choices = []Choice{Explain}
	case CauseEscalated, CauseHighRisk:
		choices = []Choice{Accept, Retry}
	case CauseStoryBlocked, CauseExhausted, CauseGate:
		choices = []Choice{Retry}
	case CauseNoVerdict, CauseCouldNotRule, CauseAgentFailed:
		choices = []Choice{Explain, Retry}
	}
	if s.Story != "" {
		choices = append(choices, Drop)
	}
	return choices
}

// Blocked stops one story, or with no story the role that the sprint waits for.
type Blocked struct {
	Stop Stop `json:"stop"`
}

func (f Blocked) validate(s *State) error {
	switch story := s.Story(f.Stop.Story); {
	case story == nil:
		return nil
	case !story.Unfinished():
		return refuse("%s is %s, and cannot block", story.ID, story.Step())
	case !story.canStopWith(f.Stop.Cause):
		return refuse("%s is at the step %q, and cannot stop with %s", story.ID, story.Step(), f.Stop.Cause)
	default:
		return nil
	}
}

func (f Blocked) apply(s *State, at time.Time) error {
	s.putToUser(&f.Stop, at)
	s.Calls.Clear(calls.Assignee{Role: f.Stop.Role, Story: f.Stop.Story})
	if f.Stop.Story == "" {
		s.Block = &f.Stop
		return nil
	}
	story, err := s.edit(f.Stop.Story)
	if err != nil {
		return err
	}
	if f.Stop.Cause == CauseEscalated && len(story.Rounds) == 0 {
		return refuse("%s has no round", story.ID)
	}
	// One stop stands for every call of a step that failed, and one resume makes them all afresh.
	for _, role := range story.Round().Pipeline.StepOf(f.Stop.Role).Verdicts {
		s.Calls.Clear(calls.Assignee{Role: role, Story: story.ID})
	}
	story.Block = &f.Stop
	return nil
}

// canStopWith ties the stops that the user may accept to the verdicts that they are about.
func (s *Story) canStopWith(cause Cause) bool {
	switch cause {
	case CauseEscalated:
		return s.Judging() && s.Round().Panel != nil && s.Round().Panel.Verdict == verdicts.Escalate && !s.Round().Accepted
	case CauseHighRisk:
		return s.Step() == pipeline.StepQueued
	default:
		return true
	}
}

// blockedStories lists the stories that wait for the user.
func (s State) blockedStories() []*Story {
	return s.storiesWhere(func(story *Story) bool { return story.Block != nil })
}

// Questions lists every stop that an answer can lift, with a failed audit first.
func (s State) Questions() []Stop {
	var stops []Stop
	if s.Block != nil {
		stops = append(stops, *s.Block)
	}
	for _, story := range s.blockedStories() {
		if story.Block.Reason() == ReasonAuditFail {
			stops = slices.Insert(stops, 0, *story.Block)
		} else {
			stops = append(stops, *story.Block)
		}
	}
	return stops
}

// Standstill returns the stop that keeps a driver from doing anything, or nil.
// A blocked story is one only when no other story can run.
func (s State) Standstill() *Stop {
	questions := s.Questions()
	switch {
	case s.Halt != nil:
		return s.Halt
	case s.Block != nil:
		return s.Block
	case len(questions) == 0, s.Ceremony() == InPlanning, s.Ceremony() == InWaves && slices.ContainsFunc(s.Stories, s.Runnable):
		return nil
	default:
		return &questions[0]
	}
}

// Stopping returns the fact that records a stop, or none for a halt if the sprint is halted already.
func Stopping(s State, stop Stop) []Fact {
	switch {
	case !stop.Halts():
		return []Fact{Blocked{Stop: stop}}
	case s.Halt == nil:
		return []Fact{Halted{Stop: stop}}
	default:
		return nil
	}
}
