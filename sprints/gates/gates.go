// Package gates defines the quality gates, and reads their measurements.
package gates

import (
	"slices"
	"strconv"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// ID names a quality gate.
type ID string

// Builtin reports whether the gate exists without any configuration.
func (id ID) Builtin() bool {
	return slices.ContainsFunc(Builtin(), func(gate Gate) bool { return gate.ID == id })
}

// The built-in gates.
const (
	Match       ID = "M1"
	Quality     ID = "M2"
	Critical    ID = "M3"
	API         ID = "M4"
	Errors      ID = "M5"
	Conventions ID = "M7"
	Design      ID = "M8"
	Hours       ID = "M10"
	DataFlow    ID = "S1"
	Complete    ID = "S2"
	Report      ID = "S4"
)

// Bound is where a gate passes: at or above its number, or with Most at or below it.
type Bound struct {
	Number float64 `json:"number"`
	Most   bool    `json:"at_most,omitempty"`
}

func (b Bound) admits(value float64) bool {
	return b.Most && value <= b.Number || !b.Most && value >= b.Number
}

func (b Bound) String() string {
	if b.Most {
		return "at most " + plainNumber(b.Number)
	}
	return "at least " + plainNumber(b.Number)
}

// plainNumber writes a gate's number without needless digits.
func plainNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// Gate is a number that has to be within a bound before a sprint leaves some phases.
type Gate struct {
	ID    ID     `json:"id"`
	Title string `json:"title"`
	Bound Bound  `json:"bound"`
	// Phases are those that the gate is checked on leaving, if it is Enforced.
	Phases   []phases.Phase `json:"phases"`
	Enforced bool           `json:"held,omitempty"`
	// Command prints the number, or Ask tells the gate-measurer what to judge.
	// A built-in gate may have neither.
	Command string `json:"command,omitempty"`
	Ask     string `json:"ask,omitempty"`
}

// Free reports whether the program computes the gate itself.
func (g Gate) Free() bool {
	return g.Command == "" && g.Ask == "" && slices.Contains([]ID{Critical, Hours, Complete, Report}, g.ID)
}

// Judged reports whether the gate-measurer rules on the gate.
func (g Gate) Judged() bool { return g.Command == "" && !g.Free() }

// ByHops reports whether the gate's number is computed from the measurer's rulings on Hops.
func (g Gate) ByHops() bool { return g.ID == DataFlow && g.Command == "" && g.Ask == "" }

// Builtin returns the gates of a new sprint. A sprint records them when it
// opens, so a change here leaves stored sprints as they are.
func Builtin() []Gate {
	built := []phases.Phase{phases.Do, phases.Iterate, phases.QA, phases.Report}
	last := []phases.Phase{phases.QA, phases.Report}
	return []Gate{
		{ID: Match, Title: "match of code and design, in percent", Bound: Bound{Number: 90}, Phases: built},
		{ID: Quality, Title: "code quality, from 0 to 100", Bound: Bound{Number: 80}, Phases: built},
		{ID: Critical, Title: "critical findings open on landed work", Bound: Bound{Most: true}, Phases: built},
		{ID: API, Title: "compliance with API contracts, in percent", Bound: Bound{Number: 95}, Phases: []phases.Phase{phases.Design, phases.Do, phases.QA, phases.Report}},
		{ID: Errors, Title: "runtime errors, in percent", Bound: Bound{Number: 1, Most: true}, Phases: built},
		{ID: Conventions, Title: "compliance with conventions, in percent", Bound: Bound{Number: 90}, Phases: built},
		{ID: Design, Title: "completeness of the design, in percent", Bound: Bound{Number: 85}, Phases: []phases.Phase{phases.Plan, phases.Design, phases.Report}},
		{ID: Hours, Title: "hours in which jobs ran", Bound: Bound{Number: 40, Most: true}, Phases: []phases.Phase{phases.Report}},
		{ID: DataFlow, Title: "data-flow hops that pass, in percent", Bound: Bound{Number: 100}, Phases: last},
		{ID: Complete, Title: "stories landed and audited, in percent", Bound: Bound{Number: 100}, Phases: last},
		{ID: Report, Title: "the report exists, and the other gates pass", Bound: Bound{Number: 1}, Phases: []phases.Phase{phases.Report}},
	}
}

// Config changes a built-in gate, or adds one. A gate that the configuration names is enforced.
type Config struct {
	Min     *float64       `yaml:"min" json:"min,omitempty"`
	Max     *float64       `yaml:"max" json:"max,omitempty"`
	Command string         `yaml:"command" json:"command,omitempty"`
	Ask     string         `yaml:"ask" json:"ask,omitempty"`
	Phases  []phases.Phase `yaml:"phases" json:"phases,omitempty"`
	Hold    *bool          `yaml:"hold" json:"hold,omitempty"`
}

func (c Config) over(gate Gate) Gate {
	if c.Min != nil {
		gate.Bound = Bound{Number: *c.Min}
	} else if c.Max != nil {
		gate.Bound = Bound{Number: *c.Max, Most: true}
	}
	if len(c.Phases) > 0 {
		gate.Phases = c.Phases
	}
	// Going to iterate needs no gate, so it would otherwise be a way round those of do.
	if slices.Contains(c.Phases, phases.Do) && !slices.Contains(c.Phases, phases.Iterate) {
		gate.Phases = immutable.Append(c.Phases, phases.Iterate)
	}
	gate.Command = c.Command
	gate.Ask = c.Ask
	gate.Enforced = c.Hold == nil || *c.Hold
	return gate
}
