package sprints

import (
	"fmt"
	"maps"
	"slices"

	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// GateFaults lists the enforced gates whose readings would not let the sprint close.
func (m Manifest) GateFaults() []string {
	var faults []string
	for _, reading := range m.Control.Gates {
		if !reading.Held && !m.Control.Due[reading.Gate] {
			continue
		}
		stated := reading.Result
		reading.Result = reading.Judge(reading.Bound)
		switch {
		case reading.Stops() && !m.Control.excuses(reading):
			faults = append(faults, reading.String())
		case reading.Result != stated:
			faults = append(faults, fmt.Sprintf("%s is on record as %.60q, and its number says %s", reading.Gate, stated, reading.Result))
		case reading.Product != m.Product || reading.Feature != "":
			faults = append(faults, fmt.Sprintf("%s was not measured on the whole of the tagged product", reading.Gate))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(m.Control.Due)) {
		if !slices.ContainsFunc(m.Control.Gates, func(reading gates.Reading) bool { return reading.Gate == id }) {
			faults = append(faults, fmt.Sprintf("%s was enforced, and has no reading", id))
		}
	}
	return faults
}

// excuses reports whether a sprint could close although an enforced gate does not pass on its final product.
func (c ControlRecord) excuses(reading gates.Reading) bool {
	computed := gates.Gate{ID: reading.Gate, Command: reading.Method}.Free()
	if c.Due == nil {
		// Nothing says to which phases the gate belonged.
		return reading.Result == gates.Unmeasured && !computed
	}
	// A measurement that fails keeps a sprint from closing, whatever the gate's phases.
	due, listed := c.Due[reading.Gate]
	return listed && !due && (reading.Result == gates.Unmeasured || computed)
}

func (m Manifest) gateCaveats() []string {
	var caveats []string
	for _, reading := range m.Control.Gates {
		if reading.Held && reading.Stops() {
			caveats = append(caveats, fmt.Sprintf("The gate %s was not enforced at the close, and is %s on the tagged product.", reading.Gate, reading.Result))
		}
	}
	return caveats
}

// ApprovalFaults lists the phases that the sprint entered without an approval
// that even its highest trust level needs.
func (m Manifest) ApprovalFaults() []string {
	control := m.Control
	if control.Trust == "" {
		return nil
	}
	highest := control.Trust
	for _, change := range control.TrustChanges {
		if change.From.Above(highest) > 0 {
			highest = change.From
		}
	}
	var faults []string
	for _, phase := range phases.All() {
		approved := slices.ContainsFunc(control.Approvals, func(move Move) bool { return move.To == phase && move.Approved })
		// Every sprint goes through every phase but iterate.
		if phase != phases.Iterate && highest.NeedsApproval(phase) && !approved {
			faults = append(faults, fmt.Sprintf("at trust %s the move to %s needs an approval, and none is on record", highest, phase))
		}
	}
	return faults
}
