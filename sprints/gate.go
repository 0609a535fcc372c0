package sprints

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Gates returns the sprint's gates, with all that says how they stand.
func (s State) Gates() gates.Set {
	if len(s.Rules.Gates) == 0 {
		return gates.Set{}
	}
	set := gates.Set{
		All:     gates.Configure(s.Rules.Gates, s.Config.Gates, s.AllGates),
		Product: s.Product, Revision: s.Planning.Revision, Measurements: s.Measurements,
		Progress: gates.Progress{
			Criticals: openCriticals(s.Stories), Merged: len(s.History) > 0,
			Wanted: len(s.Stories.wanted()), Delivered: len(s.Stories.Delivered()),
			Audited: s.audited, RetroWritten: s.Retro != nil,
		},
	}
	for _, spent := range s.Busy {
		set.Progress.Busy += time.Duration(spent)
	}
	for i, gate := range set.All {
		set.All[i].Enforced = gate.Enforced || gate.ID == gates.Match && s.iterating
	}
	return set
}

// openCriticals lists what the critic holds against stories whose earlier work is on the branch.
func openCriticals(stories Stories) []gates.Gap {
	var open []gates.Gap
	for _, story := range stories {
		if len(story.Landings()) == 0 || story.Step() == pipeline.StepCancelled {
			continue
		}
		for _, round := range slices.Backward(story.Rounds) {
			if round.Review(roles.Critic) != nil {
				for _, finding := range round.Findings() {
					if finding.Severity == verdicts.Critical {
						open = append(open, gates.Gap{Text: fmt.Sprintf("%s: %s", story.ID, finding.Text), Kind: backlog.Fix, Critical: true})
					}
				}
				break
			}
		}
	}
	return open
}

// ExitReadings lists the gates that the sprint has to pass to move to a phase.
func ExitReadings(s State, to phases.Phase) []gates.Reading {
	var readings []gates.Reading
	for _, gate := range s.Gates().Guards(s.Phase) {
		if s.leaves(to) {
			readings = append(readings, s.Gates().Reading(gate))
		}
	}
	return readings
}

// lapsed reports whether a gate that let the sprint into its last phase no
// longer passes, by a later measurement or threshold, before the close commit.
func lapsed(s State) bool {
	return s.Phase == phases.Archived && !s.sealed && slices.ContainsFunc(s.Gates().Guards(phases.Report), func(gate gates.Gate) bool { return s.Gates().Reading(gate).Stops() })
}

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
