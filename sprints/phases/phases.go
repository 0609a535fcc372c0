// Package phases names the phases of a sprint, and the trust levels that say which need approval.
package phases

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
)

// Phase is how far a sprint has been allowed to go. The ceremonies say what work is
// left; trust and gates sit on the boundaries between phases.
type Phase string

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
		Iterate:  "implementers fix what was found",
		QA:       "the review and the audit",
		Report:   "the retro",
		Archived: "the close commit and the tag",
	}[p]
}

// All lists the phases in order.
func All() []Phase {
	return []Phase{PRD, Plan, Design, Do, Iterate, QA, Report, Archived}
}

// Parse reads a phase's name, in any case.
func Parse(name string) (Phase, error) {
	if phase := Phase(strings.ToLower(strings.TrimSpace(name))); slices.Contains(All(), phase) {
		return phase, nil
	}
	return "", fmt.Errorf("unknown phase %.60q: use one of %s", name, text.List(All()))
}

// Trust is how far a sprint goes without approval, from L0 to L4.
type Trust string

// The trust levels.
const (
	TrustL0 Trust = "L0"
	TrustL1 Trust = "L1"
	TrustL2 Trust = "L2"
	TrustL3 Trust = "L3"
	TrustL4 Trust = "L4"
)

// Above is by how many levels this one is higher than the other.
func (t Trust) Above(other Trust) int {
	return slices.Index(TrustLevels(), t) - slices.Index(TrustLevels(), other)
}

// LastPhase is the last phase that a sprint enters without approval.
func (t Trust) LastPhase() Phase {
	switch t {
	case TrustL2:
		return Design
	case TrustL3:
		return Report
	case TrustL4:
		return Archived
	default:
		return PRD
	}
}

// NeedsApproval reports whether each move to that phase needs the user's approval.
func (t Trust) NeedsApproval(to Phase) bool { return to.After(t.LastPhase()) }

// Previews reports whether what the user measures by hand is only shown, and not recorded.
func (t Trust) Previews() bool { return t.Above(TrustL2) < 0 }

// TrustLevels lists the levels, lowest first.
func TrustLevels() []Trust { return []Trust{TrustL0, TrustL1, TrustL2, TrustL3, TrustL4} }

// ParseTrust reads a level, in any case.
func ParseTrust(name string) (Trust, error) {
	if trust := Trust(strings.ToUpper(strings.TrimSpace(name))); slices.Contains(TrustLevels(), trust) {
		return trust, nil
	}
	return "", fmt.Errorf("unknown trust level %.60q: use one of %s", name, text.List(TrustLevels()))
}
