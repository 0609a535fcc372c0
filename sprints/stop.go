package sprints

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/messages"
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
	CauseHookRefused   Cause = "hook-refused"
	CauseTakenOver     Cause = "taken-over"
)

// Causes that resuming lifts by calling the role afresh.
const (
	CauseNoVerdict    Cause = "no-verdict"
	CauseCouldNotRule Cause = "could-not-rule"
	CauseAgentFailed  Cause = "agent-failed"
	CauseRecalled     Cause = "recalled"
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
	return slices.Contains([]Cause{CauseClarification, CauseDescope, CauseEscalated, CauseHighRisk, CauseStoryBlocked, CauseExhausted, CauseGate, CauseHookRefused, CauseTakenOver}, c)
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
	// Subject is that of the commit message which the project's hook refused.
	Subject string `json:"subject,omitempty"`
}

func (s *Stop) Error() string {
	if s.Story != "" {
		return fmt.Sprintf("%s: %s: %s", s.Story, s.Cause, s.Detail)
	}
	return fmt.Sprintf("%s: %s", s.Cause, s.Detail)
}

// Halts reports whether the stop is everyone's, and not that of one story or role.
func (s Stop) Halts() bool {
	return s.Story == "" && s.Role == "" && s.Cause != CauseHookRefused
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
	case CauseClarification, CauseDescope, CauseHookRefused:
		choices = []Choice{Explain}
	case CauseEscalated, CauseHighRisk:
		choices = []Choice{Accept, Retry}
	case CauseStoryBlocked, CauseExhausted, CauseGate, CauseTakenOver, CauseRecalled:
		choices = []Choice{Retry}
	case CauseNoVerdict, CauseCouldNotRule, CauseAgentFailed:
		choices = []Choice{Explain, Retry}
	}
	if s.Story != "" {
		choices = append(choices, Drop)
	}
	return choices
}

// AtGate reports whether the stop comes from a gate. The driver can recompute such a stop at no cost.
func (s Stop) AtGate() bool {
	return s.Role == roles.GateMeasurer && s.Cause.NeedsAnswer()
}

// asMessage returns the message that puts the stop in the user's inbox.
func (s Stop) asMessage(at time.Time) Message {
	intent := map[Choice]messages.Intent{Explain: messages.IntentQuestion, Accept: messages.IntentDecision, Retry: messages.IntentBlocker}[s.Choices()[0]]
	draft := messages.Draft{To: messages.TheUser, Intent: intent, RequiresReply: true, Story: s.Story, Body: messages.ClipBody(s.Detail)}
	return Message{From: cmp.Or(messages.Party(s.Role), messages.TheProgram), Draft: draft, Time: at, Cause: s.Cause}
}

type activeStop struct {
	Stop
	halt bool
	// suspended is set on a halt while the user has the halted sprint measured.
	suspended bool
	// message put it to the user's inbox, and is 0 if none did.
	message messages.ID
}

func (q *activeStop) stop() *Stop {
	if q == nil {
		return nil
	}
	return &q.Stop
}

// Stops are the active stops: at most one halt, one question to the sprint as a
// whole, and one to each story.
type Stops []activeStop

func (all Stops) find(match func(activeStop) bool) *activeStop {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return &all[i]
	}
	return nil
}

func (all Stops) question(story backlog.StoryID) *activeStop {
	return all.find(func(q activeStop) bool { return !q.halt && q.Story == story })
}

// Halt returns why nothing new starts, or nil.
func (all Stops) Halt() *Stop {
	return all.find(func(q activeStop) bool { return q.halt && !q.suspended }).stop()
}

// Of returns what blocks a story, or with no story the sprint as a whole, or nil.
func (all Stops) Of(story backlog.StoryID) *Stop { return all.question(story).stop() }

// askedIn returns the stop that a message put to the user, or nil once that is lifted.
func (all Stops) askedIn(id messages.ID) *Stop {
	return all.find(func(q activeStop) bool { return id != 0 && q.message == id }).stop()
}

func (all *Stops) lift(match func(activeStop) bool) {
	*all = immutable.Filter(*all, func(q activeStop) bool { return !match(q) })
}

func (all *Stops) halt(stop Stop) {
	if all.Halt() == nil {
		*all = immutable.Append(*all, activeStop{Stop: stop, halt: true})
	}
}

func (all *Stops) liftHalt() { all.lift(func(q activeStop) bool { return q.halt }) }

func (all *Stops) liftApproval() {
	all.lift(func(q activeStop) bool { return q.halt && !q.suspended && q.Cause == CauseApproval })
}

// suspendHalt sets the halt aside, or brings it back unless another has come since.
func (all *Stops) suspendHalt(suspended bool) {
	halt := cmp.Or(all.Halt(), all.find(func(q activeStop) bool { return q.halt }).stop())
	if halt != nil {
		all.liftHalt()
		*all = immutable.Append(*all, activeStop{Stop: *halt, halt: true, suspended: suspended})
	}
}

func (all *Stops) block(stop Stop, message messages.ID) {
	all.unblock(stop.Story)
	*all = immutable.Append(*all, activeStop{Stop: stop, message: message})
}

func (all *Stops) unblock(story backlog.StoryID) {
	all.lift(func(q activeStop) bool { return !q.halt && q.Story == story })
}

// unblockReplanned lifts the stop of a story whose plan has changed. One that the user took over stays theirs.
func (all *Stops) unblockReplanned(story backlog.StoryID) {
	if stop := all.Of(story); stop != nil && stop.Cause != CauseTakenOver {
		all.unblock(story)
	}
}

// liftGateStop lifts a gate's stop, which the driver recomputes at no cost.
func (all *Stops) liftGateStop() {
	all.lift(func(q activeStop) bool { return !q.halt && q.Story == "" && q.AtGate() })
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
		return Refuse("%s is %s, and cannot block", story.ID, story.Step())
	case !story.canStopWith(f.Stop.Cause):
		return Refuse("%s is at the step %q, and cannot stop with %s", story.ID, story.Step(), f.Stop.Cause)
	default:
		return nil
	}
}

func (f Blocked) apply(s *State, at time.Time) error {
	waiting := []roles.Role{f.Stop.Role}
	if f.Stop.Story != "" {
		story := s.Story(f.Stop.Story)
		if story == nil {
			return s.noStory(f.Stop.Story)
		}
		if f.Stop.Cause == CauseEscalated && len(story.Rounds) == 0 {
			return Refuse("%s has no round", story.ID)
		}
		// One stop stands for every call of a step that failed, and one resume makes them all afresh.
		waiting = append(waiting, story.Round().Pipeline.StepOf(f.Stop.Role).Verdicts...)
	}
	for _, role := range waiting {
		s.Calls.Clear(calls.Assignee{Role: role, Story: f.Stop.Story})
	}
	var message messages.ID
	if f.Stop.Cause.NeedsAnswer() {
		message = s.Messages.post(f.Stop.asMessage(at))
	}
	s.Stops.block(f.Stop, message)
	return nil
}

// canStopWith allows a stop that the user can accept only where its verdict applies.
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

// Questions lists every stop that an answer can lift, with a failed audit first.
func (s State) Questions() []Stop {
	if len(s.Stops) == 0 {
		return nil
	}
	var stops []Stop
	for _, id := range append([]backlog.StoryID{""}, s.Stories.IDs()...) {
		switch stop := s.Stops.Of(id); {
		case stop == nil:
		case id != "" && stop.Reason() == ReasonAuditFail:
			stops = slices.Insert(stops, 0, *stop)
		default:
			stops = append(stops, *stop)
		}
	}
	return stops
}

// Standstill returns the stop that keeps a driver from doing anything, or nil.
// A blocked story is one only when no other story can run.
func (s State) Standstill() *Stop {
	if stop := cmp.Or(s.Stops.Halt(), s.Stops.Of("")); stop != nil {
		return stop
	}
	switch questions := s.Questions(); {
	case len(questions) == 0, s.Ceremony() == InPlanning, s.Ceremony() == InWaves && slices.ContainsFunc(s.Stories, s.Runnable):
		return nil
	default:
		return &questions[0]
	}
}

// StopFor returns the stop that a decision on a call amounts to, or nil.
func StopFor(assignee calls.Assignee, next calls.Decision) *Stop {
	switch next.Action {
	case calls.NoVerdict:
		return &Stop{Cause: CauseNoVerdict, Story: assignee.Story, Role: assignee.Role, Detail: next.Detail}
	case calls.AgentFailed:
		return &Stop{Cause: CauseAgentFailed, Story: assignee.Story, Role: assignee.Role, Detail: next.Detail}
	case calls.OverBudget:
		return &Stop{Cause: CauseBudget, Detail: next.Detail}
	default:
		return nil
	}
}

// StopFacts returns the fact that records a stop, or none for a halt if the sprint is halted
// already. Nor does a stop of work that the user has withdrawn replace the user's own.
func StopFacts(s State, stop Stop) []Fact {
	switch own := s.Stops.Of(stop.Story); {
	case own != nil && (own.Cause == CauseTakenOver || own.Cause == CauseRecalled):
		return nil
	case !stop.Halts():
		return []Fact{Blocked{Stop: stop}}
	case s.Stops.Halt() == nil:
		return []Fact{Halted{Stop: stop}}
	default:
		return nil
	}
}
