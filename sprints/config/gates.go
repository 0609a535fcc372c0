package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// gatedPhases are those that a gate can keep a sprint in.
var gatedPhases = []phases.Phase{phases.Plan, phases.Design, phases.Do, phases.Iterate, phases.QA, phases.Report}

func (v *validator) gates() {
	seen := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(v.Gates)) {
		key, upper := child("gates", string(id)), strings.ToUpper(string(id))
		switch {
		case !isPlainWord(string(id)):
			v.fail(key, `is not a name for a gate: use one word of letters, digits, "-" and "_"`)
		case gates.ID(upper).Builtin() && !id.Builtin():
			v.fail(key, "is a built-in gate in other letters: write %s", upper)
		case seen[upper], upper == "GAP", slices.Contains(gates.HopIDs(), gates.HopID(upper)):
			v.fail(key, "has a name that is taken: rename it")
		}
		seen[upper] = true
		v.gate(key, id, v.Gates[id])
	}
}

func (v *validator) gate(key string, id gates.ID, gate gates.Config) {
	unreal := func(n *float64) bool { return n != nil && !isFinite(*n) }
	switch {
	case gate.Min != nil && gate.Max != nil:
		v.fail(key, "has both min and max: keep one")
	case unreal(gate.Min) || unreal(gate.Max):
		v.fail(key, "has a threshold that is no number: write one such as 90")
	case gate.Command != "" && gate.Ask != "":
		v.fail(key, "has both command and ask: keep one")
	case !id.Builtin() && strings.TrimSpace(gate.Command+gate.Ask) == "":
		v.fail(key, "is no built-in gate: give it a command that prints a number, or an ask for the gate-measurer")
	case !id.Builtin() && gate.Min == nil && gate.Max == nil:
		v.fail(key, "needs min or max: add the number at which it passes")
	}
	// These count what exists only late, and would never pass before.
	earliest := map[gates.ID]phases.Phase{gates.Complete: phases.QA, gates.Report: phases.Report}[id]
	for i, phase := range gate.Phases {
		switch key := entry(child(key, "phases"), i); {
		case !slices.Contains(gatedPhases, phase):
			v.fail(key, "is %.60q, which has no gates: use plan, design, do, iterate, qa or report", phase)
		case earliest.After(phase) && gate.Command+gate.Ask == "":
			v.fail(key, "is %s, but %s has a value only after the work of %s: remove it", phase, id, earliest)
		}
	}
}
