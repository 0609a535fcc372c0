package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

var choiceReports = map[string]backlog.Choices{
	"Done.\n\n- ASSUMPTION: Dates are\n  in UTC.\n- **NAME:** `--csv` — the flag\n- Assumption: Dates are in UTC.\n\nRESULT_implementer-US-1=DONE": {
		Assumptions: []string{"Dates are in UTC."}, Names: []string{"`--csv` — the flag"},
	},
	"## Assumptions\n- One.\n- NAME: `a` — b\n- ASSUMPTION: Two.\n\n## Non-goals\n- Three.\n": {
		Assumptions: []string{"One.", "Two."}, Names: []string{"`a` — b"},
	},
	"**Assumptions:**\n1. One.\n\nWhat I ran:\n- The tests.\n":       {Assumptions: []string{"One."}},
	"## Assumptions\n- None.\n\nRESULT_product-owner=READY\n- Later": {},
	"The form has:\n- Name: required\n- NAME: none\n":                {},
	"It printed:\n```\n- NAME: x\n```\n> - ASSUMPTION: quoted\n":     {},
}

func TestChoices(t *testing.T) {
	t.Parallel()
	for text, want := range choiceReports {
		if diff := cmp.Diff(want, report.Choices(text)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

func FuzzChoices(f *testing.F) {
	for text := range choiceReports {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		choices := report.Choices(text)
		for _, choice := range slices.Concat(choices.Assumptions, choices.Names) {
			if choice == "" || strings.Contains(choice, "\n") {
				t.Errorf("%q is not one line", choice)
			}
		}
	})
}
