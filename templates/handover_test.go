package templates

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
)

func TestWhatOneReviewerFoundReachesTheNext(t *testing.T) {
	t.Parallel()
	const note, open, objection = "Latin-1 gives a traceback", "MED: the name misleads", "The critic has a HIGH finding: it loses a row"
	set, err := New(nil)
	if err != nil {
		t.Fatal(err)
	}
	state := example()
	story := state.Stories[0]
	passed := sprints.Review{Role: sprints.Verifier, Verdict: sprints.Pass, Report: "- AC-1.1: PASS — ran it\n- NOTE: " + note}
	story.Rounds[0].Reviews = []sprints.Review{passed, {Role: sprints.Critic, Findings: []sprints.Finding{{Severity: sprints.Medium, Text: "the name misleads"}}}}
	sentBack := sprints.Round{Attempted: true, Setback: &sprints.Setback{Step: sprints.StepCritique, Reason: objection}}
	story.Rounds = append([]sprints.Round{sentBack}, story.Rounds...)

	for want, p := range map[string]Prompt{
		note:      {Task: Critique, Role: sprints.Critic, Sprint: state, Story: story},
		objection: {Task: Verify, Role: sprints.Verifier, Sprint: state, Story: story, Earlier: &passed},
		open:      {Task: Audit, Role: sprints.Auditor, Sprint: state},
	} {
		if text, err := set.Prompt(p); err != nil || !strings.Contains(text, want) {
			t.Errorf("the prompt of the %s lacks %q (%v):\n%s", p.Role, want, err, text)
		}
	}
	if text, err := set.Document(ReviewDocument, Page{Sprint: state}); err != nil || !strings.Contains(text, open) {
		t.Errorf("the review lacks %q (%v):\n%s", open, err, text)
	}
}
