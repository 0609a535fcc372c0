package config

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// gatedPhases are those that a gate can keep a sprint in.
var gatedPhases = []phases.Phase{phases.Plan, phases.Design, phases.Do, phases.Iterate, phases.QA, phases.Report}

func trustFault(trust phases.Trust) *fault {
	if _, err := phases.ParseTrust(string(trust)); err != nil && trust != "" {
		return faultAt("trust", "is %.60q, which is no trust level: use one of L0 to L4", trust)
	}
	return nil
}

func gatesFault(list map[gates.ID]gates.Config) *fault {
	seen := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(list)) {
		key, upper := child("gates", string(id)), strings.ToUpper(string(id))
		switch {
		case !isPlainWord(string(id)):
			return faultAt(key, `is not a name for a gate: use one word of letters, digits, "-" and "_"`)
		case gates.ID(upper).Builtin() && !id.Builtin():
			return faultAt(key, "is a built-in gate in other letters: write %s", upper)
		case seen[upper], upper == "GAP", slices.Contains(gates.HopIDs(), gates.HopID(upper)):
			return faultAt(key, "has a name that is taken: rename it")
		}
		seen[upper] = true
		if f := gateFault(key, id, list[id]); f != nil {
			return f
		}
	}
	return nil
}

func gateFault(key string, id gates.ID, gate gates.Config) *fault {
	unreal := func(n *float64) bool { return n != nil && (math.IsNaN(*n) || math.IsInf(*n, 0)) }
	switch {
	case gate.Min != nil && gate.Max != nil:
		return faultAt(key, "has both min and max: keep one")
	case unreal(gate.Min) || unreal(gate.Max):
		return faultAt(key, "has a threshold that is no number: write one such as 90")
	case gate.Command != "" && gate.Ask != "":
		return faultAt(key, "has both command and ask: keep one")
	case !id.Builtin() && strings.TrimSpace(gate.Command+gate.Ask) == "":
		return faultAt(key, "is no built-in gate: give it a command that prints a number, or an ask for the gate-measurer")
	case !id.Builtin() && gate.Min == nil && gate.Max == nil:
		return faultAt(key, "needs min or max: add the number at which it passes")
	}
	// These count what exists only late, and would never pass before.
	earliest := map[gates.ID]phases.Phase{gates.Complete: phases.QA, gates.Report: phases.Report}[id]
	for i, phase := range gate.Phases {
		switch key := entry(child(key, "phases"), i); {
		case !slices.Contains(gatedPhases, phase):
			return faultAt(key, "is %.60q, which has no gates: use plan, design, do, iterate, qa or report", phase)
		case earliest.After(phase) && gate.Command+gate.Ask == "":
			return faultAt(key, "is %s, but %s has a value only after the work of %s: remove it", phase, id, earliest)
		}
	}
	return nil
}
