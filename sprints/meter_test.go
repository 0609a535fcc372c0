package sprints_test

import (
	"math"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
)

type readings = map[calls.ID][]calls.Usage

func dollars(usd float64) calls.Usage { return calls.Usage{CostUSD: &usd} }

func implementerOf(story backlog.StoryID) sprints.CallStarted {
	return sprints.CallStarted{ID: calls.ID(story), Assignee: calls.Assignee{Role: roles.Implementer, Story: story}, Agent: "mine"}
}

func costed(state sprints.State, call sprints.CallStarted, reply calls.Reply, now time.Time) calls.Reply {
	return state.Request(call.Assignee).Costed(calls.Start(call), reply, now)
}

// implementing has $20 and 1000 tokens, and a running implementer for A and for B.
func implementing(t *testing.T) sprints.State {
	t.Helper()
	state := sprinttest.Planned(t, "A", "B", "C")
	state.Config.Budget = config.Budget{USD: 20, Tokens: 1000}
	state.Config.Prices = map[string]config.Price{"dear": {Input: 1e6}, "local": {}}
	return sprinttest.Record(t, state, sprints.RoundOpened{Story: "A"}, implementerOf("A"), sprints.RoundOpened{Story: "B"}, implementerOf("B"))
}

func TestRunningCallsReachTheCapTogether(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		readings readings
		atCap    bool
	}{
		"nothing yet":          {nil, false},
		"below":                {readings{"A": {dollars(10)}, "B": {dollars(9.99)}}, false},
		"the sum":              {readings{"A": {dollars(10)}, "B": {dollars(10)}}, true},
		"a fleet's attempts":   {readings{"A": {dollars(10), dollars(10)}}, true},
		"tokens":               {readings{"A": {{InputTokens: 600}}, "B": {{OutputTokens: 400}}}, true},
		"cache reads":          {readings{"A": {{CacheReadTokens: 5000}}}, false},
		"priced tokens":        {readings{"A": {{InputTokens: 20, Model: "dear"}}}, true},
		"free tokens":          {readings{"A": {{InputTokens: 5000, Model: "local"}}}, false},
		"estimated tokens":     {readings{"A": {{OutputTokens: 1000, TokensEstimated: true}}}, true},
		"estimated dollars":    {readings{"A": {{InputTokens: 5, EstimatedUSD: 20}}}, true},
		"a cost still to come": {readings{"A": {{InputTokens: 5000, EstimatedUSD: 1}}}, false},
		"a call that ended":    {readings{"gone": {dollars(50)}}, false},
	} {
		if got := implementing(t).Budget().Metered(c.readings).AtCap(); got != c.atCap {
			t.Errorf("%s: AtCap = %t", name, got)
		}
	}
}

func TestNoCallStartsOnMoneyThatRunningCallsHaveUsed(t *testing.T) {
	t.Parallel()
	metered := func(used readings) calls.Request {
		request := implementing(t).Request(calls.Assignee{Role: roles.Implementer})
		request.Budget = request.Metered(used)
		return request
	}
	if _, funded := metered(readings{"A": {dollars(14)}}).Fund(); !funded {
		t.Error("with $14 used, a third implementer is not funded")
	}
	if _, funded := metered(readings{"A": {dollars(15)}}).Fund(); funded {
		t.Error("with $15 used, a third implementer is funded")
	}
}

func TestCallThatReportsNothingCountsAtItsEstimate(t *testing.T) {
	t.Parallel()
	const minute = config.Duration(time.Minute)
	for name, c := range map[string]struct {
		reply calls.Reply
		want  float64
	}{
		"replied":           {calls.Reply{Outcome: calls.Replied}, 2},
		"failed":            {calls.Reply{Outcome: calls.Failed}, 2},
		"timed out":         {calls.Reply{Outcome: calls.TimedOut}, 2},
		"interrupted early": {calls.Reply{Outcome: calls.Interrupted, Elapsed: minute}, 0.2},
		"interrupted late":  {calls.Reply{Outcome: calls.Interrupted, Elapsed: 40 * minute}, 2},
		"killed":            {calls.Reply{Outcome: calls.Interrupted}, 1},
		"rate-limited":      {calls.Reply{Outcome: calls.RateLimited, Elapsed: minute}, 0},
		"outage":            {calls.Reply{Outcome: calls.Outage, Elapsed: minute}, 0},
		"never started":     {calls.Reply{Outcome: calls.Failed, Usage: dollars(0)}, 0},
		"counted tokens":    {calls.Reply{Outcome: calls.Replied, Usage: calls.Usage{InputTokens: 1}}, 0},
		"a free model":      {calls.Reply{Outcome: calls.Replied, Usage: calls.Usage{Model: "local"}}, 0},
		"a short stream":    {calls.Reply{Outcome: calls.Replied, Usage: calls.Usage{OutputTokens: 9, TokensEstimated: true}}, 2},
		"a long stream":     {calls.Reply{Outcome: calls.Replied, Usage: calls.Usage{OutputTokens: 1e6, TokensEstimated: true}}, 15},
		"a lost attempt":    {calls.Reply{Outcome: calls.Replied, Usage: dollars(0), Lost: []calls.Usage{{}}}, 2},
	} {
		state := implementing(t)
		reply := costed(state, implementerOf("A"), c.reply, state.Calls.Running[0].Began.Add(5*time.Minute))
		spent := sprinttest.Record(t, state, sprints.CallFinished{ID: "A", Result: calls.Result{Reply: reply}}).Calls.Spent()
		if spent.USD != 0 || math.Abs(spent.Estimated.USD-c.want) > rounding {
			t.Errorf("%s: $%v is measured and $%v estimated, want $0 and $%v", name, spent.USD, spent.Estimated.USD, c.want)
		}
	}
}

func TestCallEndedAtTheCapGoesOnWithALittleMore(t *testing.T) {
	t.Parallel()
	state := implementing(t)
	reply := costed(state, implementerOf("A"), calls.Reply{Outcome: calls.OverLimit, Usage: dollars(18.7)}, time.Now())
	state = sprinttest.Record(t, state, sprints.CallFinished{ID: "A", Result: calls.Result{Reply: reply}}, sprinttest.Finished("B", 0))
	if _, funded := state.Request(calls.Assignee{Role: roles.Implementer}).Fund(); funded || state.Story("A").Attempts() != 0 {
		t.Errorf("funded = %t, after %d attempts", funded, state.Story("A").Attempts())
	}
	state.Config.Budget.USD = 25
	if _, funded := state.Request(calls.Assignee{Role: roles.Implementer}).Fund(); !funded {
		t.Error(estimate.Shortfall(state, roles.Implementer))
	}
}

func TestEstimatesAreShownApart(t *testing.T) {
	t.Parallel()
	silent, tokens := calls.Usage{EstimatedUSD: 2}, calls.Usage{InputTokens: 5}
	for want, usages := range map[string][]calls.Usage{
		"$2.00 estimated":                      {silent},
		"$1.00 + $2.00 estimated":              {dollars(1), silent},
		"$1.00 + 2 unpriced + $2.00 estimated": {dollars(1), silent, tokens},
	} {
		var spend calls.Spend
		for _, usage := range usages {
			spend = spend.Add(calls.Reply{Usage: usage})
		}
		if spend.String() != want {
			t.Errorf("got %q, want %q", spend, want)
		}
	}
}
