package sprints_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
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

func reviewing(t *testing.T, state sprints.State, mode config.ReviewMode) sprints.State {
	t.Helper()
	settings := state.Settings
	settings.Config.Review = mode
	return sprinttest.Record(t, state, sprints.Reconfigured{Settings: settings})
}

func TestLeanVotesAreRefused(t *testing.T) {
	t.Parallel()
	full := sprinttest.DriveTo(t, pipeline.StepPanel)
	lean, five := reviewing(t, full, config.LeanReview), sprinttest.Votes(0.8, 0.8, 0.8, 0.8, 0.8)
	for name, tc := range map[string]struct {
		state sprints.State
		votes []pipeline.Review
	}{
		"in a full review":      {full, five},
		"if one is missing":     {lean, five[:4]},
		"if one is there twice": {lean, append(five[:4:4], five[0])},
		"if one is too sure":    {lean, sprinttest.Votes(0.8, 0.8, 0.8, 0.8, 2)},
		"a second time":         {sprinttest.Record(t, lean, sprints.LeanVoted{Story: "A", Votes: five}), five},
		"before the critic":     {reviewing(t, sprinttest.DriveTo(t, pipeline.StepCritique), config.LeanReview), five},
	} {
		if _, err := tc.state.After(sprints.LeanVoted{Story: "A", Votes: tc.votes}); err == nil {
			t.Errorf("lean votes are taken %s", name)
		}
	}
}

func TestPanelEndsAsItBegan(t *testing.T) {
	t.Parallel()
	replied := func(role roles.Role) []sprints.Fact {
		return []sprints.Fact{sprints.CallStarted{ID: "call", Assignee: calls.Assignee{Role: role, Story: "A"}}, sprinttest.Finished("call", 0)}
	}
	for name, tc := range map[string]struct {
		facts          []sprints.Fact
		reloaded, want config.ReviewMode
	}{
		"no call yet":          {nil, config.LeanReview, config.LeanReview},
		"one vote":             {sprinttest.PanelFacts(0.8)[:1], config.LeanReview, config.FullReview},
		"a voter's reply":      {replied(roles.StyleVerifier), config.LeanReview, config.FullReview},
		"a lean panel's reply": {replied(roles.LeanPanel), config.FullReview, config.LeanReview},
	} {
		state := reviewing(t, sprinttest.Record(t, sprinttest.DriveTo(t, pipeline.StepPanel), tc.facts...), tc.reloaded)
		if got := state.Story("A").Round().Pipeline; !reflect.DeepEqual(got, state.Rules.Pipelines[pipeline.Name(tc.want)]) {
			t.Errorf("after %s, the review is not %s", name, tc.want)
		}
	}
}

func TestUnknownReviewDepthIsAFullReview(t *testing.T) {
	t.Parallel()
	for _, name := range []pipeline.Name{pipeline.Removal, pipeline.Report} {
		state := reviewing(t, sprinttest.DriveTo(t, pipeline.StepProve), config.ReviewMode(name))
		if got := state.Story("A").Round().Pipeline; !reflect.DeepEqual(got, state.Rules.Pipelines[pipeline.Full]) {
			t.Errorf("with review: %s, a story's code has only the steps %v", name, got.Track())
		}
	}
}

func TestSprintDoesNotOpenWithWeakRules(t *testing.T) {
	t.Parallel()
	for name, weaken := range map[string]func(*sprints.Rules){
		"no gates":                 func(r *sprints.Rules) { r.Gates = nil },
		"no proof on this machine": func(r *sprints.Rules) { r.Pipelines = r.Pipelines.Remote() },
	} {
		opened := sprints.Open(sprinttest.Opened(t).Params)
		weaken(&opened.Rules)
		if _, err := (sprints.State{}).After(opened); err == nil {
			t.Errorf("a sprint opened with %s", name)
		}
	}
}
