package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

var threeCriteria = []backlog.CriterionID{"AC-1.1", "AC-1.2", "AC-1.3"}

// testLines has reports, and what is read from them: "criterion=name", with "!" before one that is ignored.
var testLines = map[string][]string{
	"- TEST: AC-1.1 — TestSum":                                       {"AC-1.1=TestSum"},
	"TEST: ac1.1 – TestSum.":                                         {"AC-1.1=TestSum"},
	"* **TEST:** `AC-1.1` - `TestSum/two_numbers`":                   {"AC-1.1=TestSum/two_numbers"},
	"- **TEST: AC-1.1** — **TestSum**":                               {"AC-1.1=TestSum"},
	"- **TEST: AC-1.1 — TestSum**":                                   {"AC-1.1=TestSum"},
	"- `TEST: AC-1.1 — adds two numbers`":                            {"AC-1.1=adds two numbers"},
	"1. Test: **AC-1.1:** test\\_sum":                                {"AC-1.1=test_sum"},
	"- TEST AC-1.1 -> tests/US-1_test.sh":                            {"AC-1.1=tests/US-1_test.sh"},
	"- TEST (AC-1.1): TestSum":                                       {"AC-1.1=TestSum"},
	"- TEST: US-1 AC-1.1 (empty input) — TestSum":                    {"AC-1.1=TestSum"},
	"- TEST: AC-1.1 `adds, then rounds`":                             {"AC-1.1=adds, then rounds"},
	"\ufeff- TEST: AC-1.1 — TestSum\r\nAll checks pass.\r\n":         {"AC-1.1=TestSum"},
	"| TEST | AC-1.1 | `TestSum` | new |":                            {"AC-1.1=TestSum"},
	"```\n- TEST: AC-1.1 — TestSum\nTEST: ok\n```":                   {"AC-1.1=TestSum"},
	"- TEST: AC-1.1 — TestA\n```\n- TEST: AC-1.2 — TestB\n```":       {"AC-1.1=TestA"},
	"TEST:\n- AC-1.1 — TestA\n- AC-1.2: TestB\n- all pass":           {"AC-1.1=TestA", "AC-1.2=TestB"},
	"- TEST: AC-1.1:\n  - `TestA`\n  - TestB\n- NAME: c — d":         {"AC-1.1=TestA", "AC-1.1=TestB"},
	"- TEST: AC-1.1 — TestA\n- TEST: AC-1.1 — TestB, TestA":          {"AC-1.1=TestA", "AC-1.1=TestB"},
	"- TEST: AC-1.1, AC-1.3 — TestA":                                 {"AC-1.1=TestA", "AC-1.3=TestA"},
	"- TEST: `AC-1.1` and `AC-1.2`: TestA":                           {"AC-1.1=TestA", "AC-1.2=TestA"},
	"- TEST: AC-1.1/1.2 — TestA":                                     {"AC-1.1=TestA", "AC-1.2=TestA"},
	"- TEST: AC-1.1–AC-1.3 — TestA":                                  {"AC-1.1=TestA", "AC-1.2=TestA", "AC-1.3=TestA"},
	"- TEST: AC-1.1 — TestA; AC-1.2 — adds up":                       {"AC-1.1=TestA", "AC-1.2=adds up"},
	"- TEST: AC-1.1 — `a b` (new), `c` and `d` — they call `Sum`":    {"AC-1.1=a b", "AC-1.1=c", "AC-1.1=d"},
	"- TEST: AC-1.1 — `adds` in `sum.test.js`":                       {"AC-1.1=adds"},
	"- TEST: AC-1.1 — `sum.test.js` > \"adds - twice\"":              {"AC-1.1=sum.test.js > adds - twice"},
	"- TEST: AC-1.1 — ``prints `x` once``":                           {"AC-1.1=prints `x` once"},
	"- TEST: AC-1.1 — TestSum (covers the empty list, too)":          {"AC-1.1=TestSum"},
	"- TEST: AC-1.1 — TestSum (sum_test.go)":                         {"AC-1.1=TestSum"},
	"- TEST: AC-1.1 — TestSum in pkg/sum_test.go":                    {"AC-1.1=TestSum"},
	"- TEST: AC-1.1 — sum::tests::adds — fails without the code":     {"AC-1.1=sum::tests::adds"},
	"- TEST: AC-1.1 — tests/test_a.py::test_b[1, 2 - 3] - new":       {"AC-1.1=tests/test_a.py::test_b[1, 2 - 3]"},
	"- TEST: AC-1.1 — test_adds (tests.test_sum.SumTest)":            {"AC-1.1=test_adds (tests.test_sum.SumTest)"},
	"- TEST: AC-1.1 — sum > adds 1, 2 and 3 - in order (signed)":     {"AC-1.1=sum > adds 1, 2 and 3 - in order (signed)"},
	"- TEST: AC-1.1 — src/sum.test.js > adds — and rounds":           {"AC-1.1=src/sum.test.js > adds — and rounds"},
	"- TEST: AC-1.1 — adds two numbers (in test/sum.js)":             {"AC-1.1=adds two numbers"},
	"- TEST: AC-1.1 — \"yes\" is true":                               {"AC-1.1=\"yes\" is true"},
	"- TEST: AC-1.1 — --dry-run writes nothing":                      {"AC-1.1=--dry-run writes nothing"},
	"- TEST: AC-1.1 — AC-1.1: adds":                                  {"AC-1.1=AC-1.1: adds"},
	"- TEST: AC-1.1 — no items give an empty list":                   {"AC-1.1=no items give an empty list"},
	"- TEST: AC-1.1 — none\n- TEST: AC-1.2 — N/A (docs)":             {"AC-1.1=", "AC-1.2="},
	"- TEST: AC-1.1 — no test: it is about the README, but I ran it": {"AC-1.1="},
	"- TEST: AC-1.1 — `<name>`":                                      {"AC-1.1="},
	"- TEST: AC-2.1, AC-1.2 — TestA":                                 {"AC-1.2=TestA", "!AC-2.1=TestA"},
	"- TEST: AC-1.1 — `none: is refused`, `none`":                    {"AC-1.1=none: is refused"},
	"- TEST: TestA": {"!=TestA"},
	"- TEST: none":  nil,
	"- Test: AC-1.1 passes by hand\n- Test: all green": nil,
	"> - TEST: AC-1.1 — TestOld\n\n  test-exit=0":      nil,
	"## Tests\n- AC-1.1: covered by the new test":      nil,
}

func describeNaming(naming pipeline.Naming) (lines []string) {
	for _, test := range naming.Tests {
		lines = append(lines, fmt.Sprintf("%s=%s", test.Criterion, test.Test))
	}
	for _, id := range naming.Untested {
		lines = append(lines, string(id)+"=")
	}
	for _, test := range naming.Ignored {
		lines = append(lines, fmt.Sprintf("!%s=%s", test.Criterion, test.Test))
	}
	return lines
}

func TestTests(t *testing.T) {
	for text, want := range testLines {
		if diff := cmp.Diff(want, describeNaming(report.Tests(text, threeCriteria))); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func TestTestsPastTheLimitsAreIgnored(t *testing.T) {
	var text strings.Builder
	text.WriteString("- TEST: AC-1.2 — " + strings.Repeat("long ", pipeline.MaxTestName) + "\n")
	for n := range 1000 {
		fmt.Fprintf(&text, "- TEST: AC-1.1 — Test%d\n", n)
	}
	naming := report.Tests(text.String()+"- TEST: AC-1.3 — TestLast", threeCriteria)
	if len(naming.Tests) != pipeline.MaxCriterionTests+1 || naming.Tests[pipeline.MaxCriterionTests].Test != "TestLast" {
		t.Errorf("Tests = %v", naming.Tests)
	}
	if len(naming.Ignored) != pipeline.MaxProofItems || naming.Ignored[0].Criterion != "AC-1.2" {
		t.Errorf("Ignored = %v", naming.Ignored)
	}
}

func TestShortenKeepsTestLines(t *testing.T) {
	filler := strings.Repeat("I looked at it.\n\n", 4000)
	text := filler + "- TEST: AC-1.1 — TestSum\n\n" + filler + filler + "RESULT_implementer-US-1=DONE\n"
	if short := report.Shorten(text, roles.Implementer, "US-1", "[cut]"); !strings.Contains(short, "TestSum") {
		t.Error("the TEST line was cut")
	}
}

func FuzzTests(f *testing.F) {
	for text := range testLines {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		naming := report.Tests(text, threeCriteria)
		for _, test := range naming.Tests {
			if !slices.Contains(threeCriteria, test.Criterion) || len(pipeline.TestsOf(naming.Tests, test.Criterion)) > pipeline.MaxCriterionTests {
				t.Errorf("Tests = %q", naming.Tests)
			}
		}
		for _, test := range slices.Concat(naming.Tests, naming.Ignored) {
			if test.Test == "" || len(test.Test) > pipeline.MaxTestName || strings.ContainsAny(test.Test, "\r\n") {
				t.Errorf("the name %q", test.Test)
			}
		}
	})
}
