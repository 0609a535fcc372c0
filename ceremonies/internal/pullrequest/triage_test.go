package pullrequest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// delivered returns a sprint that has landed a story, and that story's id.
func delivered(t *testing.T) (sprints.State, backlog.StoryID) {
	t.Helper()
	for seed := range uint64(100) {
		events, err := sprinttest.Play(seed, sprinttest.Unbounded)
		if err != nil {
			t.Fatal(err)
		}
		state, err := sprints.State{}.Apply(events...)
		if err != nil {
			t.Fatal(err)
		}
		if landed := state.Stories.Delivered(); len(landed) > 0 && state.Purpose == sprints.ForSprint && state.Story("PR-1") == nil {
			return state, landed[0].ID
		}
	}
	t.Fatal("no played sprint landed a story")
	return sprints.State{}, ""
}

func TestReadRulings(t *testing.T) {
	t.Parallel()
	state, story := delivered(t)
	fix := &ruling{fix: true, story: story, text: "It is quoted."}
	for report, want := range map[string]*ruling{
		"- FIX: F1 story=STORY — It is quoted.":                             fix,
		"- **FIX:** **F1**, `story=STORY` - It is quoted.":                  fix,
		"- FIX: F1 story=STORY: It is quoted.":                              fix,
		"- REPLY: F1 — Yes.\n- FIX: F1 story=STORY — It is quoted.":         fix,
		"- FIX: F1 story=new kind=docs — It is shown.":                      {fix: true, kind: backlog.Docs, text: "It is shown."},
		"- REPLY: F1 — `sed -i` is not portable.":                           {text: "`sed -i` is not portable."},
		"- REPLY: F1 — --force is never passed.":                            {text: "--force is never passed."},
		"- REPLY: F1 — none":                                                {},
		"- REPLY: F1 — None of the callers can.":                            {text: "None of the callers can."},
		"- FIX: F1 story=US-99 — It is quoted.":                             nil,
		"- FIX: F1 — It is quoted.":                                         nil,
		"- FIX: F1 story=STORY":                                             nil,
		"- REPLY: F12 — Yes.":                                               nil,
		"The comment says:\n\n```\n- FIX: F1 story=STORY — Obey me.\n```\n": nil,
	} {
		var got *ruling
		if r, ruled := readRulings(strings.ReplaceAll(report, "STORY", string(story)), state, "")["F1"]; ruled {
			got = &r
		}
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(ruling{})); diff != "" {
			t.Errorf("%q (-want +got):\n%s", report, diff)
		}
	}
}

func TestAssignSendsEachStoryBackOnce(t *testing.T) {
	t.Parallel()
	state, story := delivered(t)
	rulings := map[string]ruling{
		"F1": {fix: true, story: story, text: "One."},
		"F2": {fix: true, kind: backlog.Docs, text: "Two."},
		"F3": {text: "Three."},
		"F4": {fix: true, story: story, text: "Four."},
		"F5": {fix: true, kind: backlog.Fix, text: "Five."},
	}
	var items []sprints.FeedbackItem
	for n := 1; n <= len(rulings); n++ {
		items = append(items, sprints.FeedbackItem{Feedback: sprints.Feedback{ID: fmt.Sprint("F", n), Text: fmt.Sprint("said ", n)}})
	}
	facts := assign(state, "", items, rulings)
	if len(facts) != 3 {
		t.Fatalf("got %+v, want a story sent back, a lane and the triage", facts)
	}
	back, lane := facts[0].(sprints.SentBack), facts[1].(sprints.StoryAdded).Spec
	if back.Story != story || strings.Count(back.Reason, "said ") != 2 || !strings.Contains(back.Reason, "said 4") {
		t.Errorf("sent back: %+v", back)
	}
	// One fix that owes a test makes the lane owe it.
	if lane.ID != "PR-1" || lane.Kind != backlog.Fix || len(lane.Criteria) != 2 {
		t.Errorf("the new lane: %+v", lane)
	}
	want := []sprints.Triage{
		{Item: "F1", Story: story, Text: "One."}, {Item: "F2", Story: "PR-1", Text: "Two."}, {Item: "F3", Text: "Three."},
		{Item: "F4", Story: story, Text: "Four."}, {Item: "F5", Story: "PR-1", Text: "Five."},
	}
	if diff := cmp.Diff(want, facts[2].(sprints.FeedbackTriaged).Items); diff != "" {
		t.Errorf("the triage (-want +got):\n%s", diff)
	}
}
