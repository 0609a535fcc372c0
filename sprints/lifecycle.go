package sprints

import (
	"cmp"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// Opened is a sprint's first event.
type Opened struct {
	Params
	Rules Rules `json:"rules,omitzero"`
}

// Open returns the fact that opens a sprint under today's rules.
func Open(params Params) Opened {
	return Opened{Params: params, Rules: DefaultRules().For(params.Purpose, params.Config.ChecksRemotely())}
}

func (f Opened) validate(s *State) error {
	if s.ID != "" {
		return Refuse("%s is open already", s.ID)
	}
	if f.ID == "" || f.Branch == "" || f.Base == "" {
		return Refuse("a sprint needs an id, a branch and a base")
	}
	if f.IsSprint() && len(f.Rules.Gates) == 0 {
		return Refuse("the rules of %s have no gates", f.ID)
	}
	// A review lands nothing.
	if err := f.Rules.Pipelines.Validate(f.Config.ChecksRemotely()); err != nil && !f.IsReview() {
		return Refusal(err.Error())
	}
	return nil
}

func (f Opened) apply(s *State, at time.Time) error {
	if stages[f.Purpose] == nil {
		return Refuse("unknown kind of journal %.60q: upgrade scrum", f.Purpose)
	}
	s.Params, s.Rules = f.Params, f.Rules
	s.Began = at
	s.Tip = f.Base
	s.Product = f.BaseProduct
	if f.IsSprint() {
		s.Phase, s.Trust = phases.PRD, cmp.Or(f.Trust, phases.TrustL4)
	}
	return nil
}

// Resumed means that a driver resumed the sprint. It lifts every stop that needs no answer.
type Resumed struct {
	Reason string `json:"reason,omitempty"`
	// Running are the last driver's calls that a fleet still works on.
	Running []calls.ID `json:"running,omitempty"`
}

func (f Resumed) validate(s *State) error {
	for _, call := range s.Calls.Running {
		if !slices.Contains(f.Running, call.ID) {
			return Refuse("call %s of the last driver has no result yet", call.ID)
		}
	}
	return nil
}

func (Resumed) apply(s *State, _ time.Time) error {
	if s.userMeasuring {
		endMeasuring(s)
	}
	s.prepared = false
	s.Stops.liftGateStop()
	s.Stops.lift(func(q activeStop) bool { return q.halt || !q.Cause.NeedsAnswer() })
	s.Calls.ForgetFailures()
	updatePipelines(s)
	return nil
}

// Reconfigured replaces the sprint's settings, except for its layout.
type Reconfigured struct {
	config.Settings
}

func (f Reconfigured) validate(s *State) error {
	if f.Config.PR.Checks != s.Config.PR.Checks {
		return Refuse("pr.checks cannot change in mid-sprint: set it back to %s", s.Config.PR.Checks)
	}
	return nil
}

func (f Reconfigured) apply(s *State, _ time.Time) error {
	if !slices.Equal(f.Config.Checks, s.Config.Checks) {
		s.green = nil
	}
	f.Config.Layout = s.Config.Layout
	s.Settings = f.Settings
	updatePipelines(s)
	return nil
}

// Halted means that nothing new starts until the sprint is resumed. Jobs that
// are running finish.
type Halted struct {
	Stop Stop `json:"stop"`
}

func (f Halted) apply(s *State, _ time.Time) error {
	s.Stops.halt(f.Stop)
	return nil
}

// Prepared means that the sprint stopped as its user asked: after planning, or before any call.
type Prepared struct{}

func (Prepared) validate(s *State) error {
	if s.Calls.Count > 0 && s.Ceremony() != InWaves {
		return Refuse("%s is in %s, and has no finished plan", s.ID, s.Ceremony())
	}
	return nil
}

func (Prepared) apply(s *State, _ time.Time) error {
	s.prepared = true
	return nil
}

// Aborted ends a sprint for good, without a tag. Of a revision or an update that
// has landed nothing, it ends only that.
type Aborted struct {
	Reason string `json:"reason"`
}

func (Aborted) validate(s *State) error {
	if s.sealed && !s.Delivery.On() {
		return Refuse("%s has passed its audit and lacks only its tag: run `scrum resume`", s.ID)
	}
	return nil
}

func (f Aborted) apply(s *State, _ time.Time) error {
	if closeAgain(s) {
		return nil
	}
	s.aborted = true
	s.Stops.liftHalt()
	s.Stops.halt(Stop{Cause: CauseAborted, Detail: f.Reason})
	return nil
}

// Noticed records a problem that the program recovered from, and that the user should know about.
type Noticed struct {
	Text string `json:"text"`
}

func (f Noticed) apply(s *State, _ time.Time) error {
	s.Notices = immutable.Append(s.Notices, f.Text)
	return nil
}

// Status is a sprint's state in one word.
type Status string

// The statuses of a sprint.
const (
	// StatusPlanned is that of a master plan's sprint which has not opened.
	StatusPlanned  Status = "planned"
	StatusPrepared Status = "prepared"
	StatusRunning  Status = "running"
	StatusPaused   Status = "paused"
	StatusClosed   Status = "closed"
	StatusAborted  Status = "aborted"
)

// Status says how the sprint stands, given whether a driver is alive.
func (s State) Status(driven bool) Status {
	switch {
	case s.closed:
		return StatusClosed
	case s.aborted:
		return StatusAborted
	case driven:
		return StatusRunning
	case s.prepared:
		return StatusPrepared
	default:
		return StatusPaused
	}
}

// Closed reports whether the sprint has its close tag.
func (s State) Closed() bool { return s.closed }

// Finished reports whether the sprint is closed or aborted.
func (s State) Finished() bool { return s.closed || s.aborted }

// paused reports whether nothing new starts until the sprint is resumed.
func (s State) paused() bool { return s.prepared || s.Standstill() != nil }
