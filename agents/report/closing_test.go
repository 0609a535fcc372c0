package report_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

type fields = map[string]string

// closingCase is a line of testdata/closing-lines.jsonl, whose results are model-labelled.
type closingCase struct {
	Name, Role, Report string
	Want               struct {
		Verdict verdicts.Verdict
		Fields  fields
		Error   report.Problem
	}
}

func closingCases(tb testing.TB) []closingCase {
	tb.Helper()
	data, err := os.ReadFile("testdata/closing-lines.jsonl")
	if err != nil {
		tb.Fatal(err)
	}
	var cases []closingCase
	for line := range strings.Lines(string(data)) {
		var c closingCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			tb.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func checkClosing(t *testing.T, text, signature string, want report.Line, wantProblem report.Problem) {
	t.Helper()
	got, err := report.Closing(text, signature)
	problem, _ := errors.AsType[report.Problem](err)
	if problem != wantProblem || got.Fields == nil {
		t.Errorf("Closing(%.300q) = %v, %v, want problem %q", text, got, err, wantProblem)
	} else if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("Closing(%.300q) (-want +got):\n%s", text, diff)
	}
}

func TestClosingCases(t *testing.T) {
	for _, c := range closingCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			checkClosing(t, c.Report, c.Role, report.Line{Verdict: c.Want.Verdict, Fields: c.Want.Fields}, c.Want.Error)
		})
	}
}

func TestClosingShapes(t *testing.T) {
	for _, text := range []string{
		"\ufeffRESULT_verifier=PASS",
		"Done.\rRESULT_verifier=PASS\r",
		"\u00a0\u00a0RESULT_verifier=PASS\u00a0",
		"\t\tRESULT_verifier=PASS",
		"_RESULT_verifier=PASS_",
		"\x1b[1;32mRESULT_verifier=PASS\x1b[0m",
		"__RESULT_verifier=PASS__",
		"***RESULT_verifier=PASS***",
		"RESULT_verifier=**PASS**",
		"RESULT_verifier=`PASS`",
		"```RESULT_verifier=PASS```",
		`RESULT\_verifier=PASS`,
		"✅ RESULT_verifier=PASS ✅",
		"3. RESULT_verifier=PASS",
		"### Final Verdict: **RESULT_verifier=PASS** ###",
		"- **Result** — `RESULT_verifier=PASS`",
		"**Verdict: RESULT_verifier=PASS**",
		"RESULT_verifier=PASS\n===",
		"~~~text\nRESULT_verifier=PASS\n~~~",
		"> a quote\nRESULT_verifier=PASS",
		"RESULT_verifier=PASS (was FAIL)",
		"RESULT_verifier=PASS | 12 tests",
		"RESULT_verifier=PASS - FAIL count is 0",
		"RESULT_verifier=PASS RESULT_critic=CLEAN",
		"RESULT_verifier=FAIL\nRESULT_verifier=PASS",
		"RESULT_verifier=PASS\nretries=3 is the default",
		"RESULT_verifier=PASS\n\n    retries=3",
		"RESULT_verifier=FAIL\n\nRESULT_verifier=INCONCLUSIVE\n\nRESULT_verifier=PASS",
	} {
		checkClosing(t, text, "verifier", report.Line{Verdict: verdicts.Pass}, "")
	}
}

func TestClosingProblems(t *testing.T) {
	for want, texts := range map[report.Problem][]string{
		report.Missing: {
			"- [ ] RESULT_verifier=PASS",
			"- > RESULT_verifier=PASS",
			"~~RESULT_verifier=PASS~~",
			"| RESULT_verifier=PASS |",
			"Expected: RESULT_verifier=PASS",
			"RESULT_Verifier=PASS",
			"RESULT_verifier = PASS",
		},
		report.TemplateEcho: {
			"RESULT_verifier=<verdict>",
			"RESULT_verifier={verdict}",
			"RESULT_verifier=PASS story=US-<n>",
			"RESULT_verifier=PASS | BROKEN",
			"RESULT_verifier=[PASS|FAIL]",
			`RESULT_verifier=PASS\|FAIL`,
			"`RESULT_verifier=PASS` | `RESULT_verifier=FAIL`",
			"RESULT_verifier=`PASS` | `FAIL`",
			"- `RESULT_verifier=PASS` if it all holds",
			"RESULT_verifier=PASS story=<story id>",
			"RESULT_verifier=PASS tests=<n>/<m>",
			"RESULT_verifier=PASS\n  asan=CLEAN|HAS_ERRORS",
			"RESULT_verifier=PASS\n  test-summary=\"<paste it here\"",
			"- RESULT_verifier=FAIL\n  for a break\n\n- RESULT_verifier=INCONCLUSIVE\n\n- RESULT_verifier=PASS",
			"RESULT_verifier=PASS\n\nRESULT_verifier=PASS|FAIL",
		},
		report.Ambiguous: {
			"RESULT_verifier=PASS/FAIL",
			"RESULT_verifier=PASS, FAIL",
			"RESULT_verifier=PASS FAIL",
			"RESULT_verifier=PASS -> FAIL",
			"RESULT_verifier=PASS (or INCONCLUSIVE)",
			"RESULT_verifier=PASS?",
			"`RESULT_verifier=PASS` or `RESULT_verifier=FAIL`",
			"RESULT_verifier=PASS story=1 RESULT_verifier=FAIL",
			"RESULT_verifier=PASS\n  story=1 RESULT_verifier=FAIL",
			"RESULT_verifier=PASS failed=2 failed=0",
			"RESULT_verifier=PASS\n\nNo, wait.\n\nRESULT_verifier: FAIL",
		},
		report.UnknownVerdict: {
			"RESULT_verifier=", "RESULT_verifier=pass", "RESULT_verifier=PASS-ish",
			"RESULT_verifier=PASS_WITH_NOTES", "RESULT_verifier=PASS_1_2", "RESULT_verifier=NOT PASS",
		},
		report.TooLarge: {strings.Repeat("\n", sprints.MaxReport) + "RESULT_verifier=PASS"},
	} {
		for _, text := range texts {
			checkClosing(t, text, "verifier", report.Line{}, want)
		}
		if sentence := want.Explain(); !strings.HasSuffix(sentence, ".") {
			t.Errorf("%s is explained as %q", want, sentence)
		}
	}
}

func TestCriticsTemplateIsNeverClean(t *testing.T) {
	checkClosing(t, "RESULT_critic=CLEAN or HAS_FINDINGS_<critical>_<high>", "critic", report.Line{}, report.Ambiguous)
	checkClosing(t, "RESULT_critic=CLEAN | HAS_FINDINGS_<critical>_<high>", "critic", report.Line{}, report.TemplateEcho)
	checkClosing(t, "- RESULT_critic=HAS_FINDINGS_N_M\n- RESULT_critic=CLEAN", "critic", report.Line{}, report.TemplateEcho)
}

func TestDesignFields(t *testing.T) {
	const line = "RESULT_tech-lead=DESIGN_READY"
	for text, want := range map[string]fields{
		line + ` files=a.go, "docs/my file.md",src/**/*.{ts, tsx} depends=none`: {"files": `a.go, "docs/my file.md",src/**/*.{ts, tsx}`, "depends": "none"},
		line + " files=src/**":                               {"files": "src/**"},
		line + " files=**/*_test.go,pkg/__init__.py,_a_":     {"files": "**/*_test.go,pkg/__init__.py,_a_"},
		"**" + line + " files=src/****":                      {"files": "src/**"},
		"**" + line + "** files=src/**":                      {"files": "src/**"},
		"**" + line + " files=src/** depends=US-1**":         {"files": "src/**", "depends": "US-1"},
		"**`" + line + " files=src/**`**":                    {"files": "src/**"},
		"`" + line + " files=a.go`, then I stopped":          {"files": "a.go"},
		"`" + line + " files=a.go, b.go`.":                   {"files": "a.go, b.go"},
		line + " files=`a.go`, `b.go`":                       {"files": "`a.go`, `b.go`"},
		line + ` files="a.go, b.go" specialist=go.`:          {"files": "a.go, b.go", "specialist": "go"},
		line + " files=a.go, depends=US-1, US-2":             {"files": "a.go", "depends": "US-1, US-2"},
		line + " files=a.go,depends=US-1":                    {"files": "a.go", "depends": "US-1"},
		line + " files= depends=US-1":                        {"files": "", "depends": "US-1"},
		line + " files=./...":                                {"files": "./..."},
		line + " depends=US-1 US-2 and US-3":                 {"depends": "US-1, US-2, US-3"},
		line + " files=a.go b/c.go — small":                  {"files": "a.go, b/c.go"},
		line + " files=a.go (new), b.go depends=US-1":        {"files": "a.go, b.go", "depends": "US-1"},
		line + "\n  files=a.go,\n    b.go\n  depends=US-1":   {"files": "a.go,b.go", "depends": "US-1"},
		line + " files=a.go,\nb.go depends=US-1":             {"files": "a.go,b.go", "depends": "US-1"},
		line + "\nfiles=a.go\n- `depends=US-1`\nother=thing": {"files": "a.go", "depends": "US-1"},
	} {
		checkClosing(t, text, "tech-lead", report.Line{Verdict: verdicts.DesignReady, Fields: want}, "")
	}
}

func TestImplementerFields(t *testing.T) {
	for block, want := range map[string]fields{
		`git-log-evidence="abc add Vec<T>"`:                           {"git-log-evidence": "abc add Vec<T>"},
		`test-summary="<Button> renders <b>"`:                         {"test-summary": "<Button> renders <b>"},
		`test-summary="ok | 3 passed" commits=1`:                      {"test-summary": "ok | 3 passed", "commits": "1"},
		`git-log-evidence="abc Revert "Add x""`:                       {"git-log-evidence": `abc Revert "Add x"`},
		`git-log-evidence="abc say \"hi\" now"`:                       {"git-log-evidence": `abc say "hi" now`},
		`git-log-evidence='abc don't crash'`:                          {"git-log-evidence": "abc don't crash"},
		`git-log-evidence="abc print RESULT_implementer=BLOCKED"`:     {"git-log-evidence": "abc print RESULT_implementer=BLOCKED"},
		"test-summary=“3 passed”":                                     {"test-summary": "3 passed"},
		"git-log-evidence=\"abc use \"x\"\ndef two\"\n  asan=CLEAN":   {"git-log-evidence": "abc use \"x\"\ndef two", "asan": "CLEAN"},
		"git-log-evidence=\"\n    abc one\n\n    def two\n  \"":       {"git-log-evidence": "abc one\n\ndef two"},
		"git-log-evidence=abc one\n    def two\n  commits=2":          {"git-log-evidence": "abc one\ndef two", "commits": "2"},
		"test-summary=\"3 passed\n  test-exit=1":                      {"test-summary": "3 passed", "test-exit": "1"},
		"test-summary=Results: 3/3 passed  # fresh\n  # note\n  a=b":  {"test-summary": "Results: 3/3 passed", "a": "b"},
		"- **commits**=2\n  - `test-exit=0`\n  - build-exit=0 (none)": {"commits": "2", "test-exit": "0", "build-exit": "0"},
	} {
		checkClosing(t, "RESULT_implementer-A'=DONE\n  "+block, "implementer", report.Line{Verdict: verdicts.Done, Fields: want}, "")
	}
	lostQuote := "RESULT_implementer-US-1=DONE\n  test-summary=\"3 passed\n\nRESULT_implementer-US-1=BLOCKED"
	checkClosing(t, lostQuote, "implementer-US-1", report.Line{Verdict: verdicts.Stuck}, "")
}

func TestKnown(t *testing.T) {
	for _, role := range roles.All() {
		if !report.Known(role.Signature("US-1")) {
			t.Errorf("%s is not known", role)
		}
	}
	for signature, want := range map[string]bool{"implementer": true, "tuner": true, "aspect-panel": true, "implementer-": false, "speed-verifier": false, "": false} {
		if got := report.Known(signature); got != want {
			t.Errorf("Known(%q) = %v", signature, got)
		}
	}
}

const doneBlock = "RESULT_implementer-US-1=DONE\n  commits=1\n  build-exit=0\n  test-exit=0\n  test-summary=\"ok  example.com/a\"\n  git-log-evidence=\"abc Add it\"\n"

func TestEndsWithClosing(t *testing.T) {
	for text, want := range map[string]bool{
		doneBlock:                              true,
		"```\n" + doneBlock + "```\n\n":        true,
		"RESULT_implementer-US-1=BLOCKED":      true,
		doneBlock + "\nNow the docs.":          false,
		strings.TrimSuffix(doneBlock, "\"\n"):  false,
		"RESULT_implementer-US-1=DONE\n":       false,
		"RESULT_implementer-US-1=DONE|PARTIAL": false,
		"RESULT_implementer-US-2=BLOCKED":      false,
	} {
		if got := report.EndsWithClosing(text, "implementer-US-1"); got != want {
			t.Errorf("EndsWithClosing(%q) = %v", text, got)
		}
	}
}

func TestWithoutClosing(t *testing.T) {
	for text, want := range map[string]string{
		"Did it.\n\n---\n\n" + doneBlock:                        "Did it.",
		"Did it.\n```\n" + doneBlock + "```\nMore.":             "Did it.\nMore.",
		"```\na\n```\n" + doneBlock + "```\nb\n```":             "```\na\n```\n```\nb\n```",
		"**RESULT_implementer-US-1=BLOCKED** — which database?": "which database?",
		"RESULT_implementer-US-1=PARTIAL\nA.\n" + doneBlock:     "A.",
		"No verdict.\r\nRESULT_critic=CLEAN\r\n":                "No verdict.\nRESULT_critic=CLEAN",
		"A.\n\n**Verdict:** `RESULT_implementer-US-1=BLOCKED`.": "A.",
	} {
		if got := report.WithoutClosing(text, "implementer-US-1"); got != want {
			t.Errorf("WithoutClosing(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCheckClaim(t *testing.T) {
	for _, c := range []struct {
		old, new  string
		sanitizer bool
		want      []string
	}{
		{},
		{old: "commits=1", new: "commits=3 asan=CLEAN", sanitizer: true},
		{old: "commits=1", new: "commits=1 asan=N/A"},
		{sanitizer: true, want: []string{"asan is missing"}},
		{old: "commits=1", new: "commits=0 asan=HAS_ERRORS", want: []string{`commits is "0"`, `asan is "HAS_ERRORS"`}},
		{old: "exit=0", new: "exit=2", want: []string{`build-exit is "2"`, `test-exit is "2"`}},
		{old: "ok  example.com/a", new: "n/a", want: []string{"test-summary is"}},
		{old: "abc Add it", new: " ", want: []string{"git-log-evidence is"}},
		{old: "DONE", new: "PARTIAL", want: []string{"not DONE"}},
	} {
		line, err := report.Closing(strings.ReplaceAll(doneBlock, c.old, c.new), "implementer-US-1")
		if err != nil {
			t.Fatal(err)
		}
		err = report.CheckClaim(line, report.ClaimRules{Sanitizer: c.sanitizer})
		if (err == nil) != (c.want == nil) {
			t.Fatalf("%+v: got %v", c, err)
		}
		for _, failure := range c.want {
			if !strings.Contains(err.Error(), failure) {
				t.Errorf("%q does not say %q", err, failure)
			}
		}
	}
}
