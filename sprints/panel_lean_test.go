package sprints_test

import (
	"reflect"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
)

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
