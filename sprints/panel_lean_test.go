package sprints_test

import (
	"testing"

	"github.com/scrum-cli/scrum/sprints"
)

func reviewing(t *testing.T, state sprints.State, mode sprints.ReviewMode) sprints.State {
	t.Helper()
	settings := state.Settings
	settings.Config.Review = mode
	return record(t, state, sprints.Reconfigured{Settings: settings})
}

func TestLeanVotesAreRefused(t *testing.T) {
	t.Parallel()
	full := driveTo(t, sprints.StepPanel)
	lean, five := reviewing(t, full, sprints.LeanReview), votes(0.8, 0.8, 0.8, 0.8, 0.8)
	for name, tc := range map[string]struct {
		state sprints.State
		votes []sprints.Review
	}{
		"in a full review":      {full, five},
		"if one is missing":     {lean, five[:4]},
		"if one is there twice": {lean, append(five[:4:4], five[0])},
		"if one is too sure":    {lean, votes(0.8, 0.8, 0.8, 0.8, 2)},
		"a second time":         {record(t, lean, sprints.LeanVoted{Story: "A", Votes: five}), five},
		"before the critic":     {reviewing(t, driveTo(t, sprints.StepCritique), sprints.LeanReview), five},
	} {
		if _, err := tc.state.After(sprints.LeanVoted{Story: "A", Votes: tc.votes}); err == nil {
			t.Errorf("lean votes are taken %s", name)
		}
	}
}

func TestPanelEndsAsItBegan(t *testing.T) {
	t.Parallel()
	replied := func(role sprints.Role) []sprints.Fact {
		return []sprints.Fact{sprints.CallStarted{ID: "call", Seat: sprints.Seat{Role: role, Story: "A"}}, finished("call", 0)}
	}
	for name, tc := range map[string]struct {
		facts          []sprints.Fact
		reloaded, want sprints.ReviewMode
	}{
		"no call yet":          {nil, sprints.LeanReview, sprints.LeanReview},
		"one vote":             {panelFacts(0.8)[:1], sprints.LeanReview, sprints.FullReview},
		"a voter's reply":      {replied(sprints.StyleVerifier), sprints.LeanReview, sprints.FullReview},
		"a lean panel's reply": {replied(sprints.LeanPanel), sprints.FullReview, sprints.LeanReview},
	} {
		state := reviewing(t, record(t, driveTo(t, sprints.StepPanel), tc.facts...), tc.reloaded)
		if got := state.ReviewModeOf(state.Story("A")); got != tc.want {
			t.Errorf("after %s, the review is %s", name, got)
		}
	}
}
