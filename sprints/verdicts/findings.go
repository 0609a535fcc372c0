package verdicts

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints/roles"
)

// Severity ranks a finding. The empty Severity means no finding.
type Severity string

// The severities, worst first.
const (
	Critical Severity = "CRITICAL"
	High     Severity = "HIGH"
	Medium   Severity = "MED"
	Low      Severity = "LOW"
)

var mildestFirst = []Severity{"", Low, Medium, High, Critical}

// Blocks reports whether a finding this severe sends a story back.
func (s Severity) Blocks() bool {
	return s == Critical || s == High
}

// Worse returns the more severe of two severities.
func Worse(a, b Severity) Severity {
	if slices.Index(mildestFirst, b) > slices.Index(mildestFirst, a) {
		return b
	}
	return a
}

// Finding is one fault that a reviewer or a voter found.
type Finding struct {
	Severity Severity `json:"severity"`
	Text     string   `json:"text"`
	Repro    Repro    `json:"repro,omitzero"`
	// By is the role that raised it. It is empty within that role's own review.
	By roles.Role `json:"by,omitempty"`
}

// Repro is a reviewer's command that fails while a fault is there, and exits 0 once it is fixed.
type Repro struct {
	Command string `json:"command"`
	// Outcome is what it did on the reviewed commit. It is empty if it was not run.
	Outcome ReproOutcome `json:"outcome,omitempty"`
	// Output is an excerpt of what it printed there.
	Output string `json:"output,omitempty"`
}

// Confirmed reports whether the program saw the fault. Any other reproduction
// is dropped, and its finding stands on its words.
func (r Repro) Confirmed() bool { return r.Outcome == ReproConfirmed }

// ReproOutcome is what a reproduction did on the reviewed commit.
type ReproOutcome string

// The outcomes.
const (
	ReproConfirmed ReproOutcome = "confirmed"
	ReproPassed    ReproOutcome = "passed"
	ReproTimedOut  ReproOutcome = "timed-out"
	ReproCannotRun ReproOutcome = "cannot-run"
)

// Describe returns a phrase that follows "its reproduction".
func (o ReproOutcome) Describe() string {
	switch o {
	case ReproConfirmed:
		return "failed on the reviewed commit, which confirms it"
	case ReproPassed:
		return "was dropped, since it passed on the reviewed commit"
	case ReproTimedOut:
		return "was dropped, since it timed out"
	case ReproCannotRun:
		return "was dropped, since it could not run"
	default:
		return "was not run"
	}
}
