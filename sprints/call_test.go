package sprints_test

import (
	"math"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// rounding is far below a cent.
const rounding = 1e-6

func TestBudgetHoldsWhenCallsKeepToTheirReservations(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 50, sprinttest.WithinReservation, func(t *testing.T, s sprinttest.Sprint) {
		for i, state := range s.States {
			if over := state.Budget().Overshoot(); over != "" {
				t.Fatalf("state %d is %s", i, over)
			}
			// What was held back pays for the first audit, whatever the stories took.
			if state.Ceremony() == sprints.InAudit && state.Calls.Spend[roles.Auditor].Calls == 0 && len(state.Calls.Running) == 0 {
				if _, funded := state.Request(calls.Assignee{Role: roles.Auditor}).Fund(); !funded {
					t.Fatalf("state %d: %s", i, estimate.Shortfall(state, roles.Auditor))
				}
			}
		}
	})
}

func TestRunningCallsShareWhatRemains(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 50, sprinttest.WithinLimit, func(t *testing.T, s sprinttest.Sprint) {
		limits := map[calls.ID]float64{}
		for state, fact := range s.Steps() {
			if over := state.Budget().Overshoot(); over != "" {
				t.Fatalf("calls that kept to their limits are %s", over)
			}
			call, starts := fact.(sprints.CallStarted)
			if !starts {
				continue
			}
			limits[call.ID], _ = state.Request(calls.Assignee{Role: call.Role}).Fund()
			sum := limits[call.ID]
			for _, running := range state.Calls.Running {
				sum += limits[running.ID]
			}
			if remains := state.Config.Budget.USD - state.Calls.Spent().USD; sum > remains+rounding*max(remains, 1) || limits[call.ID] < 0.10 {
				t.Fatalf("the %s may spend $%.2f, the %d calls together $%.2f, and $%.2f remains", call.Assignee, limits[call.ID], len(state.Calls.Running)+1, sum, remains)
			}
		}
	})
}

// A limit must not take the money that lets the other lanes start.
func TestLimitsLeaveRoomForEveryLane(t *testing.T) {
	t.Parallel()
	for usd, want := range map[float64]float64{21.30: 5, 1001.30: 250, 8.30: 3.5, 4.30: 3} {
		state := sprinttest.Planned(t, "A", "B", "C", "D")
		state.Config.Budget.USD = usd
		for _, id := range state.Dispatch(nil) {
			limit, funded := state.Request(calls.Assignee{Role: roles.Implementer}).Fund()
			if !funded || math.Abs(limit-want) > rounding {
				t.Errorf("with $%.2f, the implementer of %s gets $%.2f, want $%.2f", usd, id, limit, want)
			}
			state = sprinttest.Record(t, state, sprints.RoundOpened{Story: id}, sprints.CallStarted{ID: calls.ID(id), Assignee: calls.Assignee{Role: roles.Implementer, Story: id}, LimitUSD: limit})
		}
	}
}

func TestReservationsFollowRealCosts(t *testing.T) {
	t.Parallel()
	start := func(id backlog.StoryID) sprints.Fact {
		return sprints.CallStarted{ID: calls.ID(id), Assignee: calls.Assignee{Role: roles.Implementer, Story: id}}
	}
	state := sprinttest.Record(t, sprinttest.Planned(t, "A", "B", "C"), sprints.RoundOpened{Story: "A"}, sprints.RoundOpened{Story: "B"}, start("A"), start("B"))
	// After $6.30, a third call fits beside the running one only at the usual $2.
	if _, funded := sprinttest.Record(t, state, sprinttest.Finished("A", 6.30)).Request(calls.Assignee{Role: roles.Implementer}).Fund(); funded {
		t.Error("three implementers at $6.30 and $1.30 for the close were funded from $20")
	}
	if _, funded := sprinttest.Record(t, state, sprinttest.Finished("A", 6.20)).Request(calls.Assignee{Role: roles.Implementer}).Fund(); !funded {
		t.Error("three implementers at $6.20 and $1.30 for the close fit into $20")
	}
}

func TestUnpricedCallsCountTokens(t *testing.T) {
	t.Parallel()
	end := sprints.CallFinished{ID: "call"}
	end.Result.Usage = calls.Usage{InputTokens: 500_000, OutputTokens: 100_000, CacheReadTokens: 9_000_000}
	state := sprinttest.Record(t, sprinttest.Opened(t), sprints.CallStarted{ID: "call", Assignee: calls.Assignee{Role: roles.ProductOwner}}, end)
	if spent := state.Calls.Spent(); spent.Tokens != 600_000 || spent.String() != "unpriced" {
		t.Errorf("spent %d tokens, shown as %q", spent.Tokens, spent)
	}
	if _, funded := state.Request(calls.Assignee{Role: roles.ProductOwner}).Fund(); funded {
		t.Error("a second call of 600,000 tokens was funded from a million")
	}
}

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

func TestRecountReplacesWhatLostAttemptsConsumed(t *testing.T) {
	t.Parallel()
	usd := func(cost float64) calls.Usage { return calls.Usage{CostUSD: new(cost)} }
	state := sprinttest.Record(t, sprinttest.Planned(t, "A"), sprints.RoundOpened{Story: "A"}, sprints.CallStarted{ID: "1", Assignee: calls.Assignee{Role: roles.Implementer, Story: "A"}})
	if facts := sprints.RecountFacts(state, "1", []calls.Usage{usd(1)}); facts != nil {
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
		state = sprinttest.Record(t, state, sprints.RecountFacts(state, "1", step.lost)...)
		step.want.Calls, step.want.Most.USD = 1, 2
		if state.Calls.Spent() != step.want || state.Story("A").Spend != step.want {
			t.Errorf("the sprint has spent %#v and the story %#v, want %#v", state.Calls.Spent(), state.Story("A").Spend, step.want)
		}
		if again := sprints.RecountFacts(state, "1", step.lost); again != nil {
			t.Errorf("the same report counts twice: %v", again)
		}
	}
}
