package sprints

import (
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// Control is the part of a State that says how far a sprint may go: its phase, and its gates.
type Control struct {
	// Phase is empty for a journal that is no sprint's.
	Phase        phases.Phase
	Moves        []Move
	TrustChanges []TrustChanged
	Measurements []gates.Measurement

	// iterating means that the user asked for a full match, and
	// iterationsForgiven counts the iterations before the present set.
	iterating          bool
	iterationsForgiven int
	// byHand means that the user's own measurement is under way, and shelved is the halt that it lifted.
	byHand  bool
	shelved *Stop
}

// ControlRecord is what a manifest says of trust and gates.
type ControlRecord struct {
	Trust        phases.Trust    `json:"trust"`
	TrustChanges []TrustChanged  `json:"trust_changes,omitempty"`
	Approvals    []Move          `json:"approvals,omitempty"`
	BacklogEdits int             `json:"backlog_edits,omitempty"`
	Gates        []gates.Reading `json:"gates,omitempty"`
	// Due says of each held gate whether the final product had to pass it. One
	// that belongs only to earlier phases may not. Older manifests do not say.
	Due map[gates.ID]bool `json:"gates_due,omitempty"`
}

func (s State) controlRecord() ControlRecord {
	record := ControlRecord{
		Trust: s.Trust, TrustChanges: s.TrustChanges, Approvals: s.Approvals(), BacklogEdits: s.Planning.Edits,
		Gates: s.Readings(), Due: map[gates.ID]bool{},
	}
	for _, reading := range record.Gates {
		if reading.Held {
			record.Due[reading.Gate] = !reading.Stops()
		}
	}
	for _, gate := range s.guards(phases.Report) {
		record.Due[gate.ID] = true
	}
	return record
}

// Controlled reports whether gates or the user had more of a say than in a plain run.
func (s State) Controlled() bool {
	return len(s.NotableReadings())+len(s.Approvals())+len(s.TrustChanges)+s.Planning.Edits > 0
}
