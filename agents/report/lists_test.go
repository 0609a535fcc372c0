package report_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func TestRulingVerdicts(t *testing.T) {
	for want, texts := range map[verdicts.Verdict][]string{
		verdicts.Pass: {
			"- AC-1.1: PASS — ran it", "1. **AC-1.1**: **PASS** – ran it", "- AC-1.1 PASS", "- [x] `AC-1.1` - Passed.",
			"* ✅ AC-1.1: ✅ PASS (ran it)", "- AC-1.1 (empty input): PASS", "- AC-1.1: prints a header — PASS", "- **AC-1.1: PASS** ran it",
			"| AC | Result |\n|---|---|\n| AC-1.1 | pass |", "| 1 | US-1 | AC-1.1 | prints a header | ✅ PASS | ran it |",
			"### AC-1.1: prints a header\n\nRan it.\n\n**Verdict:** PASS", "- AC-1.1\n  - Status: PASS", "### AC-1.1\n**PASS** — ran it",
			"- PASS: AC-1.1 prints a header", "- US-1 / AC-1.1: PASS", "- AC-1.2, AC-1.1: PASS", "- ac1.1: PASS", "-\u00a0AC\u20111.1:\u00a0PASS\r\n",
			"- AC-1.1: PASS — without the fix: FAIL", "- AC-1.1: PASS — prints `--- FAIL` and ❌", "| AC-1.1 | PASS | FAIL without the fix |",
			"- AC-1.1: PASS — missing, empty and torn files exit 1", "- AC-1.1: PASS — 3 passed, 0 failed", "- AC-1.1: PASS\n- AC-1.10: FAIL",
			"- AC-1.1: Missing, torn or empty files exit 1 — PASS", "### AC-1.1: Fails on empty input\nResult: PASS", "- AC-1.1: PASS — partial, torn lines are skipped", "- AC-1.1: PASS\n\nAC-1.1 fails without the change.",
			"```markdown\n- AC-1.1: PASS\n```sh\nls\n```\n```", "```\n- AC-1.1: PASS\nRESULT_verifier=PASS\n```",
		},
		verdicts.Fail: {
			"- AC-1.1: FAIL — exits 2", "- AC-1.1: PASS\n- AC-1.1: FAIL\n- AC-1.1: PASS", "- AC-1.1: does not pass", "- AC-1.1: NOT PASS", "- ❌ AC-1.1 no route",
			"- AC-1.1: PASS → FAIL", "- AC-1.1: expected PASS, got FAIL", "- AC-1.1: prints a header: FAIL", "- AC-1.1: FAIL — unit tests PASS", "- AC-1.1: ❌",
			"- AC-1.1: Pass the flag on — FAILED", "```\nunclosed\n- AC-1.1: FAIL\n\nRESULT_verifier=PASS", "- AC-1.1: FAIL if the file is empty",
		},
		verdicts.Inconclusive:    {"- AC-1.1: INCONCLUSIVE — no database", "- AC-1.1: not verified"},
		verdicts.Delivered:       {"- AC-1.1: DELIVERED — ran it", "- AC-1.1: Delivered", "| AC-1.1 | DELIVERED | no test fails |", "- AC-1.1: DELIVERED — no test is skipped"},
		verdicts.DeliveredNoTest: {"- AC-1.1: DELIVERED_NO_TEST — by hand", "- AC-1.1: DELIVERED (no test)", "- AC-1.1: **DELIVERED NO TEST**"},
		verdicts.Partial:         {"- AC-1.1: PARTIAL", "- AC-1.1: partially delivered", "- AC-1.1: DELIVERED (partially)", "- AC-1.1: PARTIALLY_DELIVERED — half"},
		verdicts.Missed:          {"- AC-1.1: MISSED", "- AC-1.1: NOT DELIVERED", "- AC-1.1: NOT_DELIVERED — absent", "- AC-1.1: Delivered orders show — MISSED", "- AC-1.1: **not** delivered"},
		verdicts.Drift:           {"- AC-1.1: DRIFT: writes JSON"},
		verdicts.Ambiguous:       {"- AC-1.1: AMBIGUOUS — which locale?"},
		"": {
			"- AC-1.10: PASS", "- AC-1.1.2: PASS", "- AC-1.1a: PASS", "> - AC-1.1: PASS", "~~~\n- AC-1.1: PASS\n~~~\nRESULT_verifier=PASS", "<!--\n- AC-1.1: PASS\n-->",
			"- AC-1.1: PASS|FAIL — evidence", "- AC-1.1: <PASS or FAIL> — <evidence>", "- AC-1.1: PASS — <evidence>", "- AC-1.1: PASS or FAIL", "- AC-1.1: PASS?",
			"- AC-1.1: PASS if the server is up", "- AC-1.1: PASS, if the server is up", "- AC-1.1: Pass the flag on", "- AC-1.1: should PASS", "- AC-1.1: no run — expected: PASS",
			"I think AC-1.1: PASS", "- AC-1.1: PASSWORD is hidden", "### AC-1.1\n\n## Overall\nVerdict: PASS", "- AC-1.1 was not looked at\n\nVerdict: PASS", "- AC-1.1: will be DELIVERED later",
		},
	} {
		for _, text := range texts {
			var got verdicts.Verdict
			for _, r := range report.Rulings(text, []backlog.CriterionID{"AC-1.1"}) {
				got = r.Verdict
			}
			if got != want {
				t.Errorf("Rulings(%q) = %q, want %q", text, got, want)
			}
		}
	}
}

func TestRulingsKeepOrderAndEvidence(t *testing.T) {
	text := "- AC-21-1.2: **FAIL** — `ls **/*`\nexits 2\n  - twice\n- AC-9.9: PASS\n- **AC-A'.1: PASS** (ran it)\n- AC-log-in.1: PASS\nRESULT_verifier=FAIL"
	want := []verdicts.Ruling{
		{Criterion: "AC-A'.1", Verdict: verdicts.Pass, Evidence: "(ran it)"},
		{Criterion: "AC-21-1.2", Verdict: verdicts.Fail, Evidence: "`ls **/*` exits 2 - twice"},
		{Criterion: "AC-log-in.1", Verdict: verdicts.Pass},
	}
	if diff := cmp.Diff(want, report.Rulings(text, []backlog.CriterionID{"AC-A'.1", "AC-A.1", "AC-21-1.2", "AC-log-in.1"})); diff != "" {
		t.Error(diff)
	}
}

func findingsOf(t *testing.T, text string) ([]verdicts.Finding, verdicts.Severity) {
	t.Helper()
	line, err := report.Closing(text, "critic")
	if err != nil {
		t.Fatalf("Closing(%q): %v", text, err)
	}
	found := report.Findings(text, line, report.FindingOptions{Repeat: true})
	return found.Open, found.Worst
}

func TestWorstSeverityInProse(t *testing.T) {
	for want, texts := range map[verdicts.Severity][]string{
		verdicts.Critical: {"- LOW: a\n- CRITICAL: b", "## Critical issues\n1. drops data", "- 🔴 **Critical** — drops data", "Findings: 1 critical, 0 high", "- BLOCKER: x", "- LOW: a\n  - CRITICAL: b"},
		verdicts.High: {
			"- HIGH: leaks", "2) [high] leaks", "- **HIGH** leaks", "- HIGH store.go:4 leaks", "- leaks (HIGH)", "### HIGH-1: leaks", "### 1. Leak\n**Severity:** High",
			"| # | Severity | What |\n|-|-|-|\n| 1 | HIGH | leaks |", "| Critical | High |\n|---|---|\n| 0 | 2 |", "## HIGH (2)", "HIGH\n----\nIt leaks.", "**High:**\n- leaks",
			"- HIGH: None of the errors are checked", "- HIGH: no timeout", "- HIGH: none, except that it leaks", "- HIGH:\n  leaks", "- `a.go:4` — HIGH — leaks",
			"CRITICAL: 0 | HIGH: 1", "- High (security): leaks", "- HIGH: 0 bytes are written", "## HIGH\n### Leak\nIt leaks.", "- HIGH: 2", "- MED/HIGH: leaks", "1. Leak\n   - Severity: HIGH",
		},
		verdicts.Medium: {"- MEDIUM: vague", "## HIGH (0)\n## MED (1)\n- vague", "## HIGH\nNone.\n## Medium\n- vague\n## Checked\n- all", "- MED: HIGH_WATER is vague"},
		verdicts.Low:    {"- LOW: a high count is slow", "- Nit: spelling", "## LOW\n- High-level docs lack a link"},
		"": {
			"- HIGH: none", "- **CRITICAL:** None found.", "## CRITICAL (0)\n- looked for injection", "## HIGH\n_No findings._", "- HIGH: 0", "- CRITICAL/HIGH: none", "- HIGH: n/a", "- HIGH (new): none",
			"No HIGH or CRITICAL findings.", "- High-level design is sound", "- Critical path is tested", "> - HIGH: old", "```\nCRITICAL: root: log\n```", "- HIGH: <finding>",
			"| Severity | Count |\n|---|---|\n| HIGH | 0 |", "| Critical | High |\n|---|---|\n| 0 | 0 |", "0 critical, 0 high", "Confidence: HIGH", "- **Confidence:** HIGH", "## High-level summary\n- fine",
			"- HIGH: none — the leak is closed", "**HIGH**\n- none\n\n**Checked**\n- all of it", "- HIGH: none\n- Tests are real", "## HIGH: none\n- looked at all", "- CRITICAL and HIGH findings: none",
		},
	} {
		for _, text := range texts {
			if found, got := findingsOf(t, text+"\n\nRESULT_critic=CLEAN"); got != want || (want == "" && found != nil) {
				t.Errorf("%q: worst is %q with %v, want %q", text, got, found, want)
			}
		}
	}
}

func TestWorstSeverityOnClosingLine(t *testing.T) {
	for text, want := range map[string]verdicts.Severity{
		"RESULT_critic=HAS_FINDINGS":                            verdicts.High,
		"RESULT_critic=HAS_FINDINGS severity=none":              verdicts.High,
		"- LOW: a\nRESULT_critic=HAS_FINDINGS severity=SERIOUS": verdicts.High,
		"RESULT_critic=HAS_FINDINGS severity=low":               verdicts.Low,
		"RESULT_critic=HAS_FINDINGS severity=MED,CRITICAL":      verdicts.Critical,
		"RESULT_critic=HAS_FINDINGS_0_0":                        verdicts.Medium,
		"- LOW: a\nRESULT_critic=HAS_FINDINGS_0_0":              verdicts.Low,
		"- LOW: a\nRESULT_critic=HAS_FINDINGS":                  verdicts.Low,
		"- LOW: a\nRESULT_critic=HAS_FINDINGS_0_10":             verdicts.High,
		"- HIGH: a\nRESULT_critic=HAS_FINDINGS_0_0":             verdicts.High,
		"RESULT_critic=HAS_FINDINGS_1_0 severity=LOW":           verdicts.Critical,
	} {
		if _, got := findingsOf(t, text); got != want {
			t.Errorf("%q: worst is %q, want %q", text, got, want)
		}
	}
}

func TestFindingTexts(t *testing.T) {
	got, _ := findingsOf(t, "## HIGH (2)\n- no timeout\n  in `dial`\n- **LOW: a_b** is vague\n\n## Other\n- fine\n### Leak\nSeverity: MEDIUM\n\nRESULT_critic=HAS_FINDINGS_0_1")
	want := []verdicts.Finding{{Severity: verdicts.High, Text: "no timeout in `dial`"}, {Severity: verdicts.Low, Text: "a_b is vague"}, {Severity: verdicts.Medium, Text: "Leak"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestConfidence(t *testing.T) {
	const line, refused = "RESULT_style-verifier=PASS", -1
	for text, want := range map[string]verdicts.Confidence{
		line + " confidence=0.8": 800_000, line + " confidence=.85.": 850_000, line + " confidence=1": 1_000_000, line + " confidence=80%": 800_000,
		line + " confidence=0": 0, line + " Confidence=0.29": 290_000, line + " confidence=0.3333333333": 333_333,
		"**CONFIDENCE:** 0.9 (ran it)\n" + line: 900_000, line + "\n- Confidence: 57.5 %": 575_000, "CONFIDENCE: 0.1\n" + line + " confidence=0.2": 200_000,
		line: refused, line + " confidence=80": refused, line + " confidence=-0.1": refused, line + " confidence=1.01": refused, line + " confidence=high": refused,
		line + " confidence=0,8": refused, line + " confidence=NaN": refused, line + " confidence=1e-1": refused, "CONFIDENCE: 0..1\n" + line: refused,
		"CONFIDENCE: 1 out of 10\n" + line: refused, "CONFIDENCE: 0.6 - 0.9\n" + line: refused, "> CONFIDENCE: 0.9\n\n" + line: refused,
	} {
		closing, err := report.Closing(text, "style-verifier")
		if err != nil {
			t.Fatalf("Closing(%q): %v", text, err)
		}
		if got, err := report.Confidence(text, closing); (err != nil) != (want == refused) || (err == nil && got != want) {
			t.Errorf("Confidence(%q) = %d, %v, want %d", text, got, err, want)
		}
	}
}

func TestItems(t *testing.T) {
	for text, want := range map[string][]string{
		"- LESSON: keep it\n  small\nand plain\n- other\n2. **Lesson 2** — test `a_b`\nRESULT_retro=DONE": {"keep it small and plain", "test `a_b`"},
		"LESSON: one\nLESSON: two\n\nLesson: prose":                                                       {"one", "two"},
		"## LESSON\n\n- one\n- two\n\n## Other\n- three":                                                  {"one", "two"},
		"- LESSON:\n  - one\n- other\n- [LESSON] two\n- LESSON:\n  three":                                 {"one", "two", "three"},
		"- LESSON: none\n- LESSON: <text>\n- LESSONS are good\n> - LESSON: old\n```\n- LESSON: code\n```": nil,
	} {
		if got := report.Items(text, "LESSON"); !slices.Equal(got, want) {
			t.Errorf("Items(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestRemarks(t *testing.T) {
	for text, want := range map[string][]verdicts.Remark{
		"- SCOPE_CREEP: US-1 — repeats US-10":           {{Story: "US-1", Text: "repeats US-10"}},
		"- **Scope creep** (US-10): a flag":             {{Story: "US-10", Text: "a flag"}},
		"- SCOPE_CREEP US-1: a flag":                    {{Story: "US-1", Text: "a flag"}},
		"| SCOPE_CREEP | US-1 | a flag |":               {{Story: "US-1", Text: "a flag"}},
		"- SCOPE_CREEP: **US-1** and `US-10` - a flag":  {{Story: "US-1", Text: "a flag"}, {Story: "US-10", Text: "a flag"}},
		"- SCOPE_CREEP: A — a flag":                     {{Story: "A", Text: "a flag"}},
		"- SCOPE_CREEP: A flag in US-10's commit":       {{Story: "US-10", Text: "A flag in US-10's commit"}},
		"- SCOPE_CREEP: US-9 — touches a file of US-1":  {{Text: "US-9 — touches a file of US-1"}},
		"- SCOPE_CREEP: a flag":                         {{Text: "a flag"}},
		"- SCOPE_CREEP: none found.":                    nil,
		"- SCOPE_CREEP: US-1 — none":                    nil,
		"- SCOPE_CREEP: <story> — <what>":               nil,
		"## Scope creep\n- every change has its story":  nil,
		"- DOD_VIOLATION: US-1 — the docs are not done": nil,
	} {
		if diff := cmp.Diff(want, report.Remarks(text, "SCOPE_CREEP", []backlog.StoryID{"US-1", "US-10", "A"})); diff != "" {
			t.Errorf("Remarks(%q):\n%s", text, diff)
		}
	}
}

func TestRemarksFindTheirStoriesInProse(t *testing.T) {
	stories := []backlog.StoryID{"US-1", "US-7.1", "A", "A'", "2"}
	for text, want := range map[string][]backlog.StoryID{
		"Reopen US-7.1. And (**us-1**)":                {"US-1", "US-7.1"},
		"US-10, US-7.10, US-1.2, BUS-1, US-1-2":        nil,
		"A test exits 2.":                              nil,
		"Stories A and 2":                              {"A", "2"},
		"Story A’ and 'US-1'":                          {"US-1", "A'"},
		"`US-1`'s test is hollow, unlike US-7.1's one": {"US-1", "US-7.1"},
	} {
		var got []backlog.StoryID
		for _, remark := range report.Remarks("- SCOPE_CREEP: see this. "+text, "SCOPE_CREEP", stories) {
			if remark.Story != "" {
				got = append(got, remark.Story)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q is about %q, want %q", text, got, want)
		}
	}
}

func TestList(t *testing.T) {
	for field, want := range map[string][]string{
		`a.go, "docs/my, file.md",src/**/*.{ts,tsx}`: {"a.go", "docs/my, file.md", "src/**/*.{ts,tsx}"},
		"`a.go`, 'b.go',,A', it's.md":                {"a.go", "b.go", "A'", "it's.md"},
		`["a.go", "app/[id]/b.go"]`:                  {"a.go", "app/[id]/b.go"},
		"[id]/a.go,b/[slug]":                         {"[id]/a.go", "b/[slug]"},
		"None":                                       nil,
		"[]":                                         nil,
		"":                                           nil,
	} {
		if got := report.List(field); !slices.Equal(got, want) {
			t.Errorf("List(%q) = %q, want %q", field, got, want)
		}
	}
}
