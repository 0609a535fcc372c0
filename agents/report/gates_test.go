package report_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/gates"
)

func TestGate(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"- M1: 96 — 24 of 25 hold":                                     "96|24 of 25 hold",
		"- M1: 0 — none holds":                                         "0|none holds",
		"* **M1:** **92.5%** - ran it":                                 "92.5|ran it",
		"- **M1** (match): 88/100 (see above)":                         "88|(see above)",
		"- M1 — 90. All but one.":                                      "90|All but one.",
		"| Gate | Value | Why |\n|-|-|-|\n| M1 | 75 | three of four |": "75|three of four",
		"- M1: 70 — first\n- M1: 80 — recounted":                       "80|recounted",
		"- M1: N/A — no logs":                                          "N/A|no logs",
		"- M1: UNMEASURED — it does not build":                         "-|it does not build",

		"- M10: 96 — another gate":           "",
		"- M1: 24 of 25 — a count":           "",
		"- M1: 3/7 — a fraction":             "",
		"- M1: 90-95 — a range":              "",
		"- M1: about 90 — a guess":           "",
		"- M1: <number> — <what you ran>":    "",
		"```\n- M1: 100 — an example\n```":   "",
		"> - M1: 100 — somebody else's line": "",
	} {
		got := ""
		switch figure, ok := report.Gate(text, "M1"); {
		case ok && figure.Value != nil:
			got = fmt.Sprint(*figure.Value, "|", figure.Evidence)
		case ok && figure.NotApplicable:
			got = "N/A|" + figure.Evidence
		case ok:
			got = "-|" + figure.Evidence
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestHops(t *testing.T) {
	t.Parallel()
	got := report.Hops("- H1: pass — typed\n- H2 (client to API): **FAIL** — lost\n- H2: PASS — fine now\n- H3: not applicable — none\n- H4: <PASS, FAIL or N/A> — <what>\n")
	want := []gates.Hop{{ID: "H1", Verdict: "PASS", Evidence: "typed"}, {ID: "H2", Verdict: "FAIL", Evidence: "lost"}, {ID: "H3", Verdict: "N/A", Evidence: "none"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestGaps(t *testing.T) {
	t.Parallel()
	got := report.Gaps("- GAP: M1 kind=docs — Name the flag.\n- GAP: **M1** `kind=fix` severity=CRITICAL: Keep the file.\n- GAP: M10 — Another gate.\n- GAP: M1 — none\n", "M1")
	want := []gates.Gap{{Text: "Name the flag.", Kind: backlog.Docs}, {Text: "Keep the file.", Kind: backlog.Fix, Critical: true}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestFeatures(t *testing.T) {
	t.Parallel()
	got := report.Features("- FEATURE: `auth` lines=1,200 depends=none — Sign in - by mail.\n- **FEATURE:** pay lines=~300 depends=auth, cart - Pay.\n- FEATURE: cart\n")
	want := []sprints.SizedFeature{
		{Name: "auth", Lines: 1200, Summary: "Sign in - by mail."}, {Name: "pay", Lines: 300, DependsOn: []string{"auth", "cart"}, Summary: "Pay."}, {Name: "cart"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
