package sprints

import (
	"maps"
	"slices"
	"time"
)

// CallID names an agent call within its sprint, and is safe in a file's or a
// ref's name: "0007-implementer-US-1".
type CallID string

// Seat is a role on one story, or on the whole sprint.
type Seat struct {
	Role  Role    `json:"role"`
	Story StoryID `json:"story,omitempty"`
}

func (s Seat) String() string {
	if s.Story == "" {
		return string(s.Role)
	}
	return string(s.Story) + " " + string(s.Role)
}

// Call is an agent call, with its result once it has one.
type Call struct {
	CallStarted
	Began  time.Time
	Result CallResult

	// limitUSD is what Fund lets the call spend, if its agent takes a limit.
	limitUSD float64
	// used is what a running call has consumed, in a state that Metered returned.
	used Cost
}

// CallStarted is recorded before an agent starts, so that no crash hides a call.
type CallStarted struct {
	ID CallID `json:"id"`
	Seat
	Agent  string `json:"agent"`
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
	Detour Detour `json:"detour,omitempty"`
	Commit Hash   `json:"commit"`
	Nudge  bool   `json:"nudge,omitempty"`
	// Assignment is the story's when the prompt was written, and Inbox the last message that it could show.
	Assignment int       `json:"assignment,omitempty"`
	Inbox      MessageID `json:"inbox,omitempty"`
}

func (f CallStarted) apply(s *State, at time.Time) error {
	if s.Halt != nil {
		return refuse("%s is halted (%s), so no call starts", s.ID, s.Halt.Cause)
	}
	if !slices.Contains(Roles(), f.Role) {
		return refuse("there is no role %q", f.Role)
	}
	if slices.ContainsFunc(s.Running, func(c Call) bool { return c.ID == f.ID || c.Seat == f.Seat }) {
		return refuse("%s is running already", f.Seat)
	}
	if f.Story != "" {
		if story := s.Story(f.Story); story == nil || !story.Unfinished() || story.Step() == StepRevert || story.Assignment != f.Assignment {
			return refuse("%s has no work for an agent", f.Story)
		}
	}
	call := Call{CallStarted: f, Began: at}
	if s.Config.AgentNamed(f.Agent).CLI == Claude {
		call.limitUSD, _ = s.Fund(f.Role)
	}
	s.Calls++
	s.Running = plus(s.Running, call)
	return nil
}

// CallFinished holds all that a call gave, so that it is never paid for again.
type CallFinished struct {
	ID     CallID     `json:"id"`
	Result CallResult `json:"result"`
	// Busy is the time for which jobs have run since the last event that told it.
	Busy Duration `json:"busy,omitempty"`
}

func (f CallFinished) apply(s *State, at time.Time) error {
	i := slices.IndexFunc(s.Running, func(c Call) bool { return c.ID == f.ID })
	if i < 0 {
		return refuse("call %s is not running", f.ID)
	}
	call := s.Running[i]
	call.Result = f.Result
	s.Running = slices.Delete(slices.Clone(s.Running), i, i+1)
	s.Spend = with(s.Spend, call.Role, s.Spend[call.Role].Add(f.Result.Reply))
	s.clock(f.Busy)
	s.Limits = with(s.Limits, call.Agent, s.Limits[call.Agent].after(f.Result.Reply, at))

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
		if call.Role == Implementer && story.Released() && story.Round().Claim == nil {
			story.last().takeWork(f.Result)
		}
	}
	if f.Result.Outcome == Replied {
		s.deliver(call)
	}
	s.threads = with(s.threads, call.Seat, plus(s.threads[call.Seat], call))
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
func (s State) Thread(seat Seat) []Call {
	return s.threads[seat]
}

// settle ends the seats' threads: the next call there starts afresh.
func (s *State) settle(seats ...Seat) {
	s.threads = maps.Clone(s.threads)
	for _, seat := range seats {
		delete(s.threads, seat)
	}
}

func (s *State) settleStory(id StoryID) {
	s.threads = maps.Clone(s.threads)
	maps.DeleteFunc(s.threads, func(seat Seat, _ []Call) bool { return seat.Story == id })
}

func (s *State) clock(busy Duration) {
	if busy > 0 {
		now := s.Ceremony()
		s.Busy = with(s.Busy, now, s.Busy[now]+busy)
	}
}

func (s State) running(id CallID) Call {
	return s.Running[slices.IndexFunc(s.Running, func(c Call) bool { return c.ID == id })]
}
