package config

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
)

// gatedPhases are those that a gate can keep a sprint in.
var gatedPhases = []sprints.Phase{sprints.PhasePlan, sprints.PhaseDesign, sprints.PhaseDo, sprints.PhaseIterate, sprints.PhaseQA, sprints.PhaseReport}

func trustFault(trust sprints.Trust) *fault {
	if _, err := sprints.ParseTrust(string(trust)); err != nil && trust != "" {
		return faultAt("trust", "is %.60q, which is no trust level: use one of L0 to L4", trust)
	}
	return nil
}

func gatesFault(gates map[sprints.GateID]sprints.GateConfig) *fault {
	seen := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(gates)) {
		key, upper := child("gates", string(id)), strings.ToUpper(string(id))
		switch {
		case !isPlainWord(string(id)):
			return faultAt(key, `is not a name for a gate: use one word of letters, digits, "-" and "_"`)
		case sprints.GateID(upper).Builtin() && !id.Builtin():
			return faultAt(key, "is a built-in gate in other letters: write %s", upper)
		case seen[upper], upper == "GAP", slices.Contains(sprints.HopIDs(), sprints.HopID(upper)):
			return faultAt(key, "has a name that is taken: rename it")
		}
		seen[upper] = true
		if f := gateFault(key, id, gates[id]); f != nil {
			return f
		}
	}
	return nil
}

func gateFault(key string, id sprints.GateID, gate sprints.GateConfig) *fault {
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
	earliest := map[sprints.GateID]sprints.Phase{sprints.GateComplete: sprints.PhaseQA, sprints.GateReport: sprints.PhaseReport}[id]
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
