package pipeline

import (
	"cmp"
	"fmt"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/oid"
)

// Describe says in a phrase what came of the probe, or why it could do nothing.
func (p Probe) Describe() string {
	if len(p.Mutants) == 0 {
		return "it could do nothing. " + cmp.Or(p.Note, "No mutant could be run.")
	}
	return fmt.Sprintf("its tests noticed %d of %s", len(p.Mutants)-len(p.Survivors()), text.Count(len(p.Mutants), "deliberate fault"))
}

// ProbeCarried returns the earlier commit on which the probe ran, if it was carried
// over a resolution. Its mutants have that commit's line numbers.
func (r Results) ProbeCarried() oid.Hash {
	for _, review := range r.Reviews {
		if review.Carried != "" && r.Pipeline.StepOf(review.Role).Probe {
			return review.Carried
		}
	}
	return ""
}
