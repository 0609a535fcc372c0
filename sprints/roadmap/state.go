// Package roadmap holds the rules of a master plan: how features are packed
// into sprints, and the fold of the plan's own journal.
package roadmap

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// Open returns the first fact of a plan's journal.
func Open(params sprints.Params) sprints.Opened {
	params.Purpose = "master-plan"
	return sprints.Opened{Params: params}
}

// State is one version of a master plan, as its events leave it. It never changes.
type State struct {
	sprints.Params
	Began time.Time
	// Tip is where the plan's branch belongs.
	Tip   sprints.Hash
	Calls calls.Ledger
	// Roadmap is nil until the planner has answered.
	Roadmap *sprints.RoadmapWritten

	events []sprints.Event
}

// Events returns the events so far, oldest first.
func (s State) Events() []sprints.Event { return s.events }

// Fold returns the state after stored events, and judges none of them.
func (s State) Fold(events ...sprints.Event) (State, error) {
	next := s
	for _, event := range events {
		if err := next.apply(event); err != nil {
			return s, err
		}
		next.events = immutable.Append(next.events, event)
	}
	return next, nil
}

// Apply is Fold for events that are about to be recorded, or that come from
// elsewhere. One that breaks a rule gives a sprints.Refusal and no change.
func (s State) Apply(events ...sprints.Event) (State, error) {
	next := s
	for _, event := range events {
		err := next.validate(event.Fact)
		if err == nil {
			next, err = next.Fold(event)
		}
		if err != nil {
			return s, err
		}
	}
	return next, nil
}

func (s State) validate(fact sprints.Fact) error {
	if _, opens := fact.(sprints.Opened); opens != (s.ID == "") {
		return sprints.Refuse("a master plan's journal must open once, and before anything else")
	}
	switch f := fact.(type) {
	case sprints.CallStarted:
		if s.Calls.Busy(f.Assignee) {
			return sprints.Refuse("%s is running already", f.Assignee)
		}
	case sprints.TrustChanged:
		if f.From != s.Trust || !slices.Contains(phases.TrustLevels(), f.To) {
			return sprints.Refuse("the trust of %s is %s, and cannot go from %q to %q", s.ID, s.Trust, f.From, f.To)
		}
	case sprints.Documented:
		if f.From != s.Tip || f.Commit == "" {
			return sprints.Refuse("the branch of %s is not at %s", s.ID, f.From.Short())
		}
	case sprints.RoadmapWritten:
		if s.Roadmap != nil || len(f.Roadmap.Sprints) == 0 {
			return sprints.Refuse("%s takes one roadmap, with at least one sprint", s.ID)
		}
	}
	return nil
}

// apply leaves out the facts that are only for the record, such as a halt:
// planning again lifts every stop.
func (s *State) apply(event sprints.Event) error {
	switch f := event.Fact.(type) {
	case sprints.Opened:
		s.Params = f.Params
		s.Began = event.Time
		s.Tip = f.Base
	case sprints.Reconfigured:
		s.Settings = f.Settings
	case sprints.TrustChanged:
		s.Trust = f.To
	case sprints.Resumed:
		s.Calls.ForgetFailures()
	case sprints.Blocked:
		s.Calls.Clear(calls.Assignee{Role: f.Stop.Role})
	case sprints.CallStarted:
		s.Calls.Begin(calls.Start(f), event.Time)
	case sprints.CallFinished:
		if _, running := s.Calls.Find(f.ID); !running {
			return sprints.Refuse("call %s is not running", f.ID)
		}
		s.Calls.Keep(s.Calls.Finish(f.ID, f.Result, event.Time))
	case sprints.CallRecounted:
		call, _ := sprints.FinishedCall(s.events, f.ID)
		s.Calls.Charge(call.Role, call.Recount(f.Lost))
	case sprints.Documented:
		s.Tip = f.Commit
	case sprints.RoadmapWritten:
		s.Roadmap = &f
	}
	return nil
}

// Budget returns the planner's calls under the plan's settings.
func (s State) Budget() calls.Budget { return calls.Budget{Ledger: s.Calls, Settings: s.Settings} }
