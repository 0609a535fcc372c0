package sprints

import (
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// MeasuringAsked means that the user asks for a measurement. A sprint that is halted
// makes the calls for it, and is halted again by their result.
type MeasuringAsked struct{}

func (MeasuringAsked) validate(s *State) error {
	if s.Purpose != ForSprint {
		return refuse("%s is no sprint, and has no gates", s.ID)
	}
	if s.sealed {
		return refuse("%s has its close commit, and its gates are final", s.ID)
	}
	return nil
}

func (MeasuringAsked) apply(s *State, _ time.Time) error {
	s.Stops.suspendHalt(true)
	s.byHand = true
	s.Calls.Clear(calls.Assignee{Role: roles.GateMeasurer})
	return nil
}

func endMeasuring(s *State) {
	s.Stops.suspendHalt(false)
	s.byHand = false
	s.Calls.Clear(calls.Assignee{Role: roles.GateMeasurer})
}

// GatesMeasured puts measurements on record.
type GatesMeasured struct {
	Measurements []gates.Measurement `json:"measurements"`
}

func (f GatesMeasured) validate(s *State) error {
	if s.byHand && s.Trust.Previews() {
		return refuse("at trust %s, what the user measures is only a preview", s.Trust)
	}
	for _, m := range f.Measurements {
		if m.Product != s.Product || m.Revision != s.Planning.Revision {
			return refuse("the measurement of %s is not of the present product and plan", m.Gate)
		}
	}
	return nil
}

func (f GatesMeasured) apply(s *State, _ time.Time) error {
	s.Measurements = immutable.Append(s.Measurements, f.Measurements...)
	renewGateStop(s)
	endMeasuring(s)
	return nil
}

// renewGateStop has a gate's stop say how the gates stand now, or lifts it.
func renewGateStop(s *State) {
	if stop := s.Stops.Of(""); stop == nil || !stop.AtGate() {
		return
	}
	s.Stops.unblock("")
	if !atBoundary(s) {
		return
	}
	if stop := boundary(s).stop; stop.AtGate() {
		s.Stops.block(stop, 0)
	}
}

// GatesPreviewed ends a measurement that the user asked for, and records none.
type GatesPreviewed struct{}

func (GatesPreviewed) apply(s *State, _ time.Time) error {
	endMeasuring(s)
	return nil
}
