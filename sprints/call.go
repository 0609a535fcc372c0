package sprints

import (
	"maps"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Call is an agent call, with its result once it has one.
type Call struct {
	CallStarted
	Began  time.Time
	Result calls.Result

	// limitUSD is what Fund lets the call spend, if its agent takes a limit.
	limitUSD float64
	// used is what a running call has consumed, in a state that Metered returned.
	used calls.Cost
}

// CallStarted is recorded before an agent starts, so that no crash hides a call.
type CallStarted struct {
	ID calls.ID `json:"id"`
	calls.Assignee
	Agent  string        `json:"agent"`
	Model  string        `json:"model,omitempty"`
	Effort string        `json:"effort,omitempty"`
	Detour config.Detour `json:"detour,omitempty"`
	Commit Hash          `json:"commit"`
	Nudge  bool          `json:"nudge,omitempty"`
	// Assignment is the story's when the prompt was written, and Inbox the last message that it could show.
	Assignment int         `json:"assignment,omitempty"`
	Inbox      messages.ID `json:"inbox,omitempty"`
}

func (f CallStarted) validate(s *State) error {
	if s.Halt != nil {
		return refuse("%s is halted (%s), so no call starts", s.ID, s.Halt.Cause)
	}
	if !slices.Contains(roles.All(), f.Role) {
		return refuse("there is no role %q", f.Role)
	}
	if slices.ContainsFunc(s.Running, func(c Call) bool { return c.ID == f.ID || c.Assignee == f.Assignee }) {
		return refuse("%s is running already", f.Assignee)
	}
	if f.Story != "" {
		if story := s.Story(f.Story); story == nil || !story.Unfinished() || story.Step() == pipeline.StepRevert || story.Assignment != f.Assignment {
			return refuse("%s has no work for an agent", f.Story)
		}
	}
	return nil
}

func (f CallStarted) apply(s *State, at time.Time) error {
	call := Call{CallStarted: f, Began: at}
	if s.Config.AgentNamed(f.Agent).CLI == config.Claude {
		call.limitUSD, _ = s.Fund(f.Role)
	}
	s.Calls++
	s.Running = immutable.Append(s.Running, call)
	return nil
}

// CallFinished holds all that a call gave, so that it is never paid for again.
type CallFinished struct {
	ID     calls.ID     `json:"id"`
	Result calls.Result `json:"result"`
	// Busy is the time for which jobs have run since the last event that told it.
	Busy config.Duration `json:"busy,omitempty"`
}

func (f CallFinished) apply(s *State, at time.Time) error {
	i := slices.IndexFunc(s.Running, func(c Call) bool { return c.ID == f.ID })
	if i < 0 {
		return refuse("call %s is not running", f.ID)
	}
	call := s.Running[i]
	call.Result = f.Result
	s.Running = slices.Delete(slices.Clone(s.Running), i, i+1)
	s.Spend = immutable.Set(s.Spend, call.Role, s.Spend[call.Role].Add(f.Result.Reply))
	s.clock(f.Busy)
	s.Limits = immutable.Set(s.Limits, call.Agent, s.Limits[call.Agent].after(f.Result.Reply, at))

	if call.Story != "" {
		// A rewritten backlog may lack the story. The call is paid for all the same.
		if s.Story(call.Story) == nil {
			return nil
		}
		story, _ := s.edit(call.Story)
		story.Spend = story.Spend.Add(f.Result.Reply)
		if !s.Wanted(call.CallStarted) {
			return nil
		}
		if call.Role == roles.Implementer && story.Released() && story.Round().Claim == nil {
			story.last().takeWork(f.Result)
		}
	}
	if f.Result.Outcome == calls.Replied {
		s.deliver(call)
	}
	s.threads = immutable.Set(s.threads, call.Assignee, immutable.Append(s.threads[call.Assignee], call))
	return nil
}

// Wanted reports whether a call still works on what it was started for.
func (s State) Wanted(call CallStarted) bool {
	story := s.Story(call.Story)
	return call.Story == "" || story != nil && story.Assignment == call.Assignment && (!story.Dropped || story.Round().Removal)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Thread lists the finished calls of a seat that nothing has been decided on
// yet. A driver that resumes finds here what the last one paid for.
func (s State) Thread(seat calls.Assignee) []Call {
	return s.threads[seat]
}

// settle ends the seats' threads: the next call there starts afresh.
func (s *State) settle(seats ...calls.Assignee) {
	s.threads = maps.Clone(s.threads)
	for _, seat := range seats {
		delete(s.threads, seat)
	}
}

func (s *State) settleStory(id backlog.StoryID) {
	s.threads = maps.Clone(s.threads)
	maps.DeleteFunc(s.threads, func(seat calls.Assignee, _ []Call) bool { return seat.Story == id })
}

func (s *State) clock(busy config.Duration) {
	if busy > 0 {
		now := s.Ceremony()
		s.Busy = immutable.Set(s.Busy, now, s.Busy[now]+busy)
	}
}
