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
	// byHand means that the user's own measurement is under way.
	byHand bool
}

// Controlled reports whether gates or the user had more of a say than in a plain run.
func Controlled(s State) bool {
	return len(s.Gates().Notable())+len(s.Approvals())+len(s.TrustChanges)+s.Planning.Edits > 0
}
