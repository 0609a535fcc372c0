// Package phases names the phases of a sprint, and the trust levels that say which need approval.
package phases

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
)

// Phase is how far a sprint has been let go. The ceremonies say what work is
// left; trust and gates sit on the boundaries between phases.
type Phase string

// After reports whether the phase comes later than the other.
func (p Phase) After(other Phase) bool {
	return slices.Index(All(), p) > slices.Index(All(), other)
}

// Work says what is done in the phase.
func (p Phase) Work() string {
	return map[Phase]string{
		PRD:      "the product owner writes the backlog",
		Plan:     "the backlog is settled",
		Design:   "tech leads design the stories",
		Do:       "implementers build the stories",
		Iterate:  "implementers mend what was found",
		QA:       "the review and the audit",
		Report:   "the retro",
		Archived: "the close commit and the tag",
	}[p]
}

// The eight phases, in order.
const (
	PRD      Phase = "prd"
	Plan     Phase = "plan"
	Design   Phase = "design"
	Do       Phase = "do"
	Iterate  Phase = "iterate"
	QA       Phase = "qa"
	Report   Phase = "report"
	Archived Phase = "archived"
)

// All lists the phases in order.
func All() []Phase {
	return []Phase{PRD, Plan, Design, Do, Iterate, QA, Report, Archived}
}

// Parse reads a phase's name, in any case.
func Parse(content string) (Phase, error) {
	if phase := Phase(strings.ToLower(strings.TrimSpace(content))); slices.Contains(All(), phase) {
		return phase, nil
	}
	return "", fmt.Errorf("%.60q is no phase: use one of %s", content, text.List(All()))
}
