package sprints

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Gates returns the sprint's gates, with the measurements and progress that decide their results.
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

// openCriticals lists what the reviewers hold against stories whose earlier work is on the branch.
func openCriticals(stories Stories) []gates.Gap {
	var open []gates.Gap
	for _, story := range stories {
		if len(story.Landings()) == 0 || story.Step() == pipeline.StepCancelled {
			continue
		}
		for _, round := range slices.Backward(story.Rounds) {
			if round.Review(roles.Critic) != nil || slices.ContainsFunc(round.Findings(), isCritical) {
				for _, finding := range round.Findings() {
					if isCritical(finding) {
						open = append(open, gates.Gap{Text: fmt.Sprintf("%s: %s", story.ID, finding.Text), Kind: backlog.Fix, Critical: true})
					}
				}
				break
			}
		}
	}
	return open
}

func isCritical(finding verdicts.Finding) bool { return finding.Severity == verdicts.Critical }

// ExitReadings lists the gates that the sprint has to pass to move to a phase.
func ExitReadings(s State, to phases.Phase) []gates.Reading {
	if !s.leaves(to) {
		return nil
	}
	set := s.Gates()
	return immutable.Map(set.Guards(s.Phase), set.Reading)
}

// gateRegressed reports whether a gate that let the sprint into its last phase has
// stopped passing before the close commit, because of a new measurement or threshold.
func gateRegressed(s *State) bool {
	return s.Phase == phases.Archived && !s.sealed && slices.ContainsFunc(s.Gates().Guards(phases.Report), func(gate gates.Gate) bool { return s.Gates().Reading(gate).Stops() })
}

// MeasuringAsked means that the user asks for a measurement. A sprint that is halted
// makes the calls for it, and is halted again by their result.
type MeasuringAsked struct{}

func (MeasuringAsked) validate(s *State) error {
	if s.sealed {
		return Refuse("%s has its close commit, and its gates are final", s.ID)
	}
	return requireSprint(s, "gates")
}

func (MeasuringAsked) apply(s *State, _ time.Time) error {
	s.Stops.suspendHalt(true)
	s.userMeasuring = true
	s.Calls.Clear(calls.Assignee{Role: roles.GateMeasurer})
	return nil
}

func endMeasuring(s *State) {
	s.Stops.suspendHalt(false)
	s.userMeasuring = false
	s.Calls.Clear(calls.Assignee{Role: roles.GateMeasurer})
}

// GatesMeasured records measurements.
type GatesMeasured struct {
	Measurements []gates.Measurement `json:"measurements"`
}

func (f GatesMeasured) validate(s *State) error {
	if s.userMeasuring && s.Trust.Previews() {
		return Refuse("at trust %s, what the user measures is only a preview", s.Trust)
	}
	for _, m := range f.Measurements {
		if m.Product != s.Product || m.Revision != s.Planning.Revision {
			return Refuse("the measurement of %s is not of the present product and plan", m.Gate)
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

// renewGateStop updates a gate's stop to the current readings, or lifts it.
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

const (
	// MaxIterations is how often a sprint fixes and measures again to reach a fullMatch.
	MaxIterations = 5
	// fullMatch is the value of M1 at which iterating ends.
	fullMatch = 100
)

// IterationAsked means that the user asks for a full match, so M1 is enforced from now on.
type IterationAsked struct{}

func (IterationAsked) validate(s *State) error {
	if !s.building() && s.Phase != phases.QA {
		return Refuse("iterating fixes what was built, so it starts from do, iterate or qa, and %s is in %s", s.ID, cmp.Or(s.Phase, "no phase"))
	}
	return nil
}

func (IterationAsked) apply(s *State, _ time.Time) error {
	s.iterating = true
	return nil
}

// MayIterate reports whether the match is short of full, with an iteration left.
func (s State) MayIterate() bool {
	match := s.Gates().Match()
	return match.Enforced && match.Value != nil && *match.Value < fullMatch && s.Stories.Iterations()-s.iterationsFrom < MaxIterations
}

func iteration(s *State) Fact {
	lane := fixLane(s, "ITER", []gates.Reading{s.Gates().Match()})
	lane.Iteration = true
	return lane
}

// gateStop is the stop that the gates of a boundary call for, or nil.
func gateStop(s *State, readings []gates.Reading) *Stop {
	failed := failing(readings)
	if len(failed) == 0 {
		return nil
	}
	stop := &Stop{Cause: CauseGate, Role: roles.GateMeasurer, Detail: describeReadings(failed)}
	if failed[0].Gate == gates.Match && s.building() {
		stop.Cause = CauseExhausted
		stop.Detail = fmt.Sprintf("The match is still too low after %d iterations.\n\n%s", s.Stories.Iterations(), stop.Detail)
	}
	return stop
}

// failing keeps the readings that block a move. S4 is left out if another fails,
// since it only repeats that one.
func failing(readings []gates.Reading) []gates.Reading {
	failed := immutable.Filter(readings, gates.Reading.Stops)
	if len(failed) > 1 {
		return slices.DeleteFunc(failed, func(r gates.Reading) bool { return r.Gate == gates.Report })
	}
	return failed
}

func describeReadings(readings []gates.Reading) string {
	var lines []string
	for _, reading := range readings {
		lines = append(lines, "- "+reading.String())
		for _, gap := range reading.Gaps {
			lines = append(lines, "  - "+gap.Text)
		}
	}
	return strings.Join(lines, "\n")
}

// fixLane is a story whose criteria are the gaps of some gates.
func fixLane(s *State, prefix string, readings []gates.Reading) StoryAdded {
	var (
		lane  StoryAdded
		draft = backlog.Draft{ID: s.FreeID(prefix)}
	)
	for _, reading := range readings {
		lane.Gates = append(lane.Gates, reading.Gate)
		gaps := reading.Gaps
		if len(gaps) == 0 {
			gaps = []gates.Gap{{Text: fmt.Sprintf("The gate %s (%s) is %s.", reading.Gate, reading.Title, reading.Bound)}}
		}
		for _, gap := range gaps {
			draft.Criteria = append(draft.Criteria, gap.Text)
			if !draft.Kind.OwesTest() && (draft.Kind == "" || gap.Kind.OwesTest()) {
				draft.Kind = gap.Kind
			}
		}
		draft.Notes += "Measured: " + text.OneLine(reading.String()) + "\n"
	}
	draft.Kind = cmp.Or(draft.Kind, backlog.Chore)
	draft.Title = "Close the gaps of " + text.List(lane.Gates)
	lane.Spec = draft.Over(backlog.Spec{})
	return lane
}

// PlanReturned sends what failed a gate back to its authors: the backlog in the
// phase plan, and the designs in the phase design.
type PlanReturned struct {
	Findings string `json:"findings"`
}

func (f PlanReturned) validate(s *State) error {
	if err := requirePhase(s, "returning the plan", phases.Plan, phases.Design); err != nil {
		return err
	}
	if s.Phase == phases.Plan && (!s.Refinable() || len(s.Stories.wanted()) == 0 || f.Findings == "") {
		return Refuse("the backlog of %s is yours, and no agent rewrites it: fix it with `scrum edit`", s.ID)
	}
	return nil
}

func (f PlanReturned) apply(s *State, _ time.Time) error {
	for i, old := range s.Stories.wanted() {
		story, _ := s.edit(old.ID)
		if s.Phase == phases.Design {
			story.Design = givenDesign(story.Spec)
			story.DesignFault = "the plan failed a quality gate; fix what concerns this story:\n\n" + f.Findings
			s.Stops.unblockReplanned(story.ID)
		} else if i == 0 {
			story.Refinement = "The backlog as a whole failed a quality gate, so change any story that has to:\n\n" + f.Findings
		}
	}
	s.revisePlan()
	return nil
}
