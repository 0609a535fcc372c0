package pipeline

import (
	"fmt"
	"strings"
)

// Warning points a reader to tests that prove nothing, or to code that seems written for the tests.
type Warning struct {
	Text string `json:"text"`
	// Subjects are the tests, or the place in the code.
	Subjects []string `json:"subjects"`
}

func (w Warning) String() string { return w.Text + ": " + strings.Join(w.Subjects, ", ") }

// Warnings lists the proof's hollow, skipped and unreached tests, and its suspicions. A nil proof has none.
func (p *Proof) Warnings() []Warning {
	if p == nil {
		return nil
	}
	var warnings []Warning
	add := func(text string, subjects ...string) {
		if len(subjects) > 0 {
			warnings = append(warnings, Warning{Text: text, Subjects: subjects})
		}
	}
	add("Hollow, since they pass with the new functions emptied", p.Hollow...)
	add("Skipped by the test runner", p.Skipped...)
	add("Never run by the checks", p.NotRun...)
	for _, s := range p.Suspicions {
		add("Worth a look, since it may be written for the tests ("+s.Text+")", fmt.Sprintf("%s:%d", s.Path, s.Line))
	}
	return warnings
}
