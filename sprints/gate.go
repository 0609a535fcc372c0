package sprints

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// Gates lists every gate that the sprint knows, the built-in ones first.
func (s State) Gates() []gates.Gate {
	list := slices.Clone(s.Rules.Gates)
	for _, id := range slices.Sorted(maps.Keys(s.Config.Gates)) {
		if c := s.Config.Gates[id]; !slices.ContainsFunc(list, func(gate gates.Gate) bool { return gate.ID == id }) {
			list = append(list, gates.Gate{ID: id, Title: cmp.Or(c.Ask, c.Command), Phases: []phases.Phase{phases.QA}})
		}
	}
	for i, gate := range list {
		gate.Held = s.AllGates || gate.Free()
		if c, named := s.Config.Gates[gate.ID]; named {
			gate = c.Over(gate)
		}
		gate.Held = gate.Held || gate.ID == gates.Match && s.iterating
		list[i] = gate
	}
	return list
}

// Gate returns the gate of that name, in any case.
func (s State) Gate(id gates.ID) (gates.Gate, error) {
	var known []gates.ID
	for _, gate := range s.Gates() {
		if strings.EqualFold(string(gate.ID), string(id)) {
			return gate, nil
		}
		known = append(known, gate.ID)
	}
	return gates.Gate{}, fmt.Errorf("there is no gate %.60q: use one of %s", id, text.List(known))
}

// GatesOf lists the gates that belong to leaving a phase, held or not.
func (s State) GatesOf(phase phases.Phase) []gates.Gate {
	return slices.DeleteFunc(s.Gates(), func(gate gates.Gate) bool { return !slices.Contains(gate.Phases, phase) })
}
