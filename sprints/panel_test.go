package sprints_test

import (
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func TestCount(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name  string
		votes []float64
		want  verdicts.Verdict
	}{
		{"unanimous", []float64{0.1, 0.1, 0.1, 0.1, 0.1}, verdicts.Pass},
		{"three against two is exactly 0.6", []float64{0.8, 0.8, 0.8, -0.8, -0.8}, verdicts.Escalate},
		{"0.6 where floats sum to more", []float64{0.1, 0.2, 0.3, -0.3, -0.1}, verdicts.Escalate},
		{"a millionth above 0.6", []float64{0.800001, 0.8, 0.8, -0.8, -0.8}, verdicts.Pass},
		{"two against three is exactly 0.4", []float64{0.8, 0.8, -0.8, -0.8, -0.8}, verdicts.Escalate},
		{"a millionth below 0.4", []float64{0.799999, 0.8, -0.8, -0.8, -0.8}, verdicts.Fail},
		{"confidence outweighs heads", []float64{1, 1, -0.2, -0.2, -0.2}, verdicts.Pass},
		{"one sure objector", []float64{1, 1, 1, 1, -0.9}, verdicts.Escalate},
		{"an objector who is not quite sure", []float64{1, 1, 1, 1, -0.899999}, verdicts.Pass},
		{"a sure objector does not soften a fail", []float64{0.1, 0.1, 0.1, 0.1, -1}, verdicts.Fail},
		{"no confidence at all", []float64{0, 0, 0, 0, 0}, verdicts.Inconclusive},
	} {
		cast := sprinttest.Votes(tc.votes...)
		for range 2 {
			if got := pipeline.Defaults()[pipeline.Full].Panel.Count(cast); got.Verdict != tc.want {
				t.Errorf("%s: %+v, want %s", tc.name, got, tc.want)
			}
			slices.Reverse(cast)
		}
	}
}

func TestUnreadableVoteIsNoPass(t *testing.T) {
	t.Parallel()
	cast := sprinttest.Votes(0.8, 0.8, 0.8, 0.8, 0.8)
	cast[0].Verdict, cast[1].Verdict = "", verdicts.Inconclusive
	if tally := pipeline.Defaults()[pipeline.Full].Panel.Count(cast); tally.Verdict != verdicts.Escalate || tally.Share() != "0.60" {
		t.Errorf("got %s at %s, want ESCALATE at 0.60", tally.Verdict, tally.Share())
	}
	for _, confidence := range []verdicts.Confidence{-1, verdicts.Certain + 1} {
		cast[2].Confidence = confidence
		if _, err := sprinttest.DriveTo(t, pipeline.StepPanel).Apply(sprints.Event{Fact: sprints.Reviewed{Story: "A", Review: cast[2]}}); err == nil {
			t.Errorf("a vote with the confidence %s was taken", confidence)
		}
	}
}
