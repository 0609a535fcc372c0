package sprints_test

import (
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
)

func TestRecountReplacesWhatLostAttemptsConsumed(t *testing.T) {
	t.Parallel()
	usd := func(cost float64) calls.Usage { return calls.Usage{CostUSD: new(cost)} }
	state := sprinttest.Record(t, sprinttest.Planned(t, "A"), sprints.RoundOpened{Story: "A"}, sprints.CallStarted{ID: "1", Assignee: calls.Assignee{Role: roles.Implementer, Story: "A"}})
	if facts := sprints.Recounting(state, "1", []calls.Usage{usd(1)}); facts != nil {
		t.Errorf("a running call is recounted: %v", facts)
	}
	reply := calls.Reply{Outcome: calls.Replied, Usage: usd(2), Lost: []calls.Usage{{InputTokens: 100}}}
	state = sprinttest.Record(t, state, sprints.CallFinished{ID: "1", Result: calls.Result{Reply: reply}})

	for _, step := range []struct {
		lost []calls.Usage
		want calls.Spend
	}{
		{[]calls.Usage{{InputTokens: 300}}, calls.Spend{Cost: calls.Cost{USD: 2, Tokens: 300}, Unpriced: 1}},
		{[]calls.Usage{usd(0.7)}, calls.Spend{Cost: calls.Cost{USD: 2.7}}},
		{[]calls.Usage{usd(0.7), usd(0.1)}, calls.Spend{Cost: calls.Cost{USD: 2.8}}},
	} {
		state = sprinttest.Record(t, state, sprints.Recounting(state, "1", step.lost)...)
		step.want.Calls, step.want.Most.USD = 1, 2
		if state.Calls.Spent() != step.want || state.Story("A").Spend != step.want {
			t.Errorf("the sprint has spent %#v and the story %#v, want %#v", state.Calls.Spent(), state.Story("A").Spend, step.want)
		}
		if again := sprints.Recounting(state, "1", step.lost); again != nil {
			t.Errorf("the same report counts twice: %v", again)
		}
	}
}
