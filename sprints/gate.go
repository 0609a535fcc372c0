package sprints

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// GateID names a quality gate.
type GateID string

// The built-in gates.
const (
	GateMatch       GateID = "M1"
	GateQuality     GateID = "M2"
	GateCritical    GateID = "M3"
	GateAPI         GateID = "M4"
	GateErrors      GateID = "M5"
	GateConventions GateID = "M7"
	GateDesign      GateID = "M8"
	GateHours       GateID = "M10"
	GateDataFlow    GateID = "S1"
	GateComplete    GateID = "S2"
	GateReport      GateID = "S4"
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
	ID    GateID
	Title string
	Bound Bound
	// Phases are those that the gate is checked on leaving, if it is Held.
	Phases []Phase
	Held   bool
	// Command prints the number, or Ask tells the gate-measurer what to judge.
	// A built-in gate may have neither.
	Command, Ask string
}

// Free reports whether the program computes the gate itself.
func (g Gate) Free() bool {
	return g.Command == "" && g.Ask == "" && slices.Contains([]GateID{GateCritical, GateHours, GateComplete, GateReport}, g.ID)
}

// Judged reports whether the gate-measurer rules on the gate.
func (g Gate) Judged() bool { return g.Command == "" && !g.Free() }

// ByHops reports whether the gate's number is computed from the measurer's rulings on Hops.
func (g Gate) ByHops() bool { return g.ID == GateDataFlow && g.Command == "" && g.Ask == "" }

func builtinGates() []Gate {
	built := []Phase{PhaseDo, PhaseIterate, PhaseQA, PhaseReport}
	last := []Phase{PhaseQA, PhaseReport}
	return []Gate{
		{ID: GateMatch, Title: "match of code and design, in percent", Bound: Bound{Number: 90}, Phases: built},
		{ID: GateQuality, Title: "code quality, from 0 to 100", Bound: Bound{Number: 80}, Phases: built},
		{ID: GateCritical, Title: "critical findings open on landed work", Bound: Bound{Most: true}, Phases: built},
		{ID: GateAPI, Title: "compliance with API contracts, in percent", Bound: Bound{Number: 95}, Phases: []Phase{PhaseDesign, PhaseDo, PhaseQA, PhaseReport}},
		{ID: GateErrors, Title: "runtime errors, in percent", Bound: Bound{Number: 1, Most: true}, Phases: built},
		{ID: GateConventions, Title: "compliance with conventions, in percent", Bound: Bound{Number: 90}, Phases: built},
		{ID: GateDesign, Title: "completeness of the design, in percent", Bound: Bound{Number: 85}, Phases: []Phase{PhasePlan, PhaseDesign, PhaseReport}},
		{ID: GateHours, Title: "hours in which jobs ran", Bound: Bound{Number: 40, Most: true}, Phases: []Phase{PhaseReport}},
		{ID: GateDataFlow, Title: "data-flow hops that pass, in percent", Bound: Bound{Number: 100}, Phases: last},
		{ID: GateComplete, Title: "stories landed and audited, in percent", Bound: Bound{Number: 100}, Phases: last},
		{ID: GateReport, Title: "the report exists, and the other gates pass", Bound: Bound{Number: 1}, Phases: []Phase{PhaseReport}},
	}
}

// Builtin reports whether the gate exists without any configuration.
func (id GateID) Builtin() bool {
	return slices.ContainsFunc(builtinGates(), func(gate Gate) bool { return gate.ID == id })
}

// GateConfig changes a built-in gate, or adds one. A gate that the configuration names is held.
type GateConfig struct {
	Min     *float64 `yaml:"min" json:"min,omitempty"`
	Max     *float64 `yaml:"max" json:"max,omitempty"`
	Command string   `yaml:"command" json:"command,omitempty"`
	Ask     string   `yaml:"ask" json:"ask,omitempty"`
	Phases  []Phase  `yaml:"phases" json:"phases,omitempty"`
	Hold    *bool    `yaml:"hold" json:"hold,omitempty"`
}

func (c GateConfig) over(gate Gate) Gate {
	if c.Min != nil {
		gate.Bound = Bound{Number: *c.Min}
	} else if c.Max != nil {
		gate.Bound = Bound{Number: *c.Max, Most: true}
	}
	if len(c.Phases) > 0 {
		gate.Phases = c.Phases
	}
	// Going to iterate needs no gate, so it would otherwise be a way round those of do.
	if slices.Contains(c.Phases, PhaseDo) && !slices.Contains(c.Phases, PhaseIterate) {
		gate.Phases = plus(c.Phases, PhaseIterate)
	}
	gate.Command, gate.Ask, gate.Held = c.Command, c.Ask, c.Hold == nil || *c.Hold
	return gate
}

// Gates lists every gate that the sprint knows, the built-in ones first.
func (s State) Gates() []Gate {
	gates := builtinGates()
	for _, id := range slices.Sorted(maps.Keys(s.Config.Gates)) {
		if c := s.Config.Gates[id]; !id.Builtin() {
			gates = append(gates, Gate{ID: id, Title: cmp.Or(c.Ask, c.Command), Phases: []Phase{PhaseQA}})
		}
	}
	for i, gate := range gates {
		gate.Held = s.AllGates || gate.Free()
		if c, named := s.Config.Gates[gate.ID]; named {
			gate = c.over(gate)
		}
		gate.Held = gate.Held || gate.ID == GateMatch && s.iterating
		gates[i] = gate
	}
	return gates
}

// Gate returns the gate of that name, in any case.
func (s State) Gate(id GateID) (Gate, error) {
	var known []GateID
	for _, gate := range s.Gates() {
		if strings.EqualFold(string(gate.ID), string(id)) {
			return gate, nil
		}
		known = append(known, gate.ID)
	}
	return Gate{}, fmt.Errorf("there is no gate %.60q: use one of %s", id, joined(known))
}

// GatesOf lists the gates that belong to leaving a phase, held or not.
func (s State) GatesOf(phase Phase) []Gate {
	return slices.DeleteFunc(s.Gates(), func(gate Gate) bool { return !slices.Contains(gate.Phases, phase) })
}
