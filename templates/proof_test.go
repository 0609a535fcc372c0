package templates

import (
	"html"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/templates/data"
)

func TestNamesOfTestsStayText(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a | b", "`<img src=x>` | ``", "[a](b) *c* __d__ &amp;", "`", "|", "x\\"} {
		want := "<code>" + html.EscapeString(name) + "</code>"
		if got := asHTML(t, "| a | b |\n|---|---|\n| "+codeCell(name)+" | end |"); !strings.Contains(got, "<td>"+want+"</td>\n<td>end</td>") {
			t.Errorf("%q shows in a table as %q", name, got)
		}
		if got := asHTML(t, "- "+codeList([]string{name, name})); !strings.Contains(got, "<li>"+want+", "+want+"</li>") {
			t.Errorf("%q shows in a list as %q", name, got)
		}
	}
}

func TestProofPart(t *testing.T) {
	t.Parallel()
	set, err := New(nil)
	if err != nil {
		t.Fatal(err)
	}
	round := sprints.Round{Results: pipeline.Results{Probe: &pipeline.Probe{Note: "No line can be broken."}, Proof: &pipeline.Proof{
		Strength: pipeline.ProofCompile, RedToGreen: []string{"TestA"}, Hollow: []string{"TestB"}, Skipped: []string{"TestC"}, NotRun: []string{"d_test.go"},
		Suspicions: []pipeline.Suspicion{{Path: "a.go", Line: 3, Text: "compares with <b>"}},
	}}}
	got, err := set.render(data.NewRound(round), "prompts/parts/proof.md")
	want := "- Fail-first: " + pipeline.ProofCompile.Describe() + ".\n" +
		"- Did not compile or load without the code, green with it: `TestA`.\n" +
		"- Hollow, since they pass with the new functions emptied: `TestB`.\n" +
		"- Skipped by the test runner: `TestC`.\n" +
		"- Never run by the checks: `d_test.go`.\n" +
		"- Worth a look, since it may be written for the tests (compares with &lt;b>): `a.go:3`.\n" +
		"- Mutation probe: it could do nothing. No line can be broken."
	if err != nil || strings.TrimSpace(got) != want {
		t.Errorf("got %v:\n%s\nwant:\n%s", err, got, want)
	}
}
