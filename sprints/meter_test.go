package sprints_test

import (
	"math"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints"
)

type readings = map[sprints.CallID][]sprints.Usage

func dollars(usd float64) sprints.Usage { return sprints.Usage{CostUSD: &usd} }

func implementerOf(story sprints.StoryID) sprints.CallStarted {
	return sprints.CallStarted{ID: sprints.CallID(story), Seat: sprints.Seat{Role: sprints.Implementer, Story: story}, Agent: "mine"}
}

// implementing has $20 and 1000 tokens, and a running implementer for A and for B.
func implementing(t *testing.T) sprints.State {
	t.Helper()
	state := planned(t, "A", "B", "C")
	state.Config.Budget = sprints.Budget{USD: 20, Tokens: 1000}
	state.Config.Prices = map[string]sprints.Price{"dear": {Input: 1e6}, "local": {}}
	return record(t, state, sprints.RoundOpened{Story: "A"}, implementerOf("A"), sprints.RoundOpened{Story: "B"}, implementerOf("B"))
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
		if got := implementing(t).Metered(c.readings).AtCap(); got != c.atCap {
			t.Errorf("%s: AtCap = %t", name, got)
		}
	}
}

func TestNoCallStartsOnMoneyThatRunningCallsHaveUsed(t *testing.T) {
	t.Parallel()
	state := implementing(t)
	if _, funded := state.Metered(readings{"A": {dollars(14)}}).Fund(sprints.Implementer); !funded {
		t.Error("with $14 used, a third implementer is not funded")
	}
	if _, funded := state.Metered(readings{"A": {dollars(15)}}).Fund(sprints.Implementer); funded {
		t.Error("with $15 used, a third implementer is funded")
	}
}

func TestCallThatReportsNothingCountsAtItsEstimate(t *testing.T) {
	t.Parallel()
	const minute = sprints.Duration(time.Minute)
	for name, c := range map[string]struct {
		reply sprints.Reply
		want  float64
	}{
		"replied":           {sprints.Reply{Outcome: sprints.Replied}, 2},
		"failed":            {sprints.Reply{Outcome: sprints.Failed}, 2},
		"timed out":         {sprints.Reply{Outcome: sprints.TimedOut}, 2},
		"interrupted early": {sprints.Reply{Outcome: sprints.Interrupted, Elapsed: minute}, 0.2},
		"interrupted late":  {sprints.Reply{Outcome: sprints.Interrupted, Elapsed: 40 * minute}, 2},
		"killed":            {sprints.Reply{Outcome: sprints.Interrupted}, 1},
		"rate-limited":      {sprints.Reply{Outcome: sprints.RateLimited, Elapsed: minute}, 0},
		"outage":            {sprints.Reply{Outcome: sprints.Outage, Elapsed: minute}, 0},
		"never started":     {sprints.Reply{Outcome: sprints.Failed, Usage: dollars(0)}, 0},
		"counted tokens":    {sprints.Reply{Outcome: sprints.Replied, Usage: sprints.Usage{InputTokens: 1}}, 0},
		"a free model":      {sprints.Reply{Outcome: sprints.Replied, Usage: sprints.Usage{Model: "local"}}, 0},
		"a short stream":    {sprints.Reply{Outcome: sprints.Replied, Usage: sprints.Usage{OutputTokens: 9, TokensEstimated: true}}, 2},
		"a long stream":     {sprints.Reply{Outcome: sprints.Replied, Usage: sprints.Usage{OutputTokens: 1e6, TokensEstimated: true}}, 15},
		"a lost attempt":    {sprints.Reply{Outcome: sprints.Replied, Usage: dollars(0), Lost: []sprints.Usage{{}}}, 2},
	} {
		state := implementing(t)
		reply := state.Costed(implementerOf("A"), c.reply, state.Running[0].Began.Add(5*time.Minute))
		spent := record(t, state, sprints.CallFinished{ID: "A", Result: sprints.CallResult{Reply: reply}}).Spent()
		if spent.USD != 0 || math.Abs(spent.Estimated.USD-c.want) > rounding {
			t.Errorf("%s: $%v is measured and $%v estimated, want $0 and $%v", name, spent.USD, spent.Estimated.USD, c.want)
		}
	}
}

func TestCallEndedAtTheCapGoesOnWithALittleMore(t *testing.T) {
	t.Parallel()
	state := implementing(t)
	reply := state.Costed(implementerOf("A"), sprints.Reply{Outcome: sprints.OverLimit, Usage: dollars(18.7)}, time.Now())
	state = record(t, state, sprints.CallFinished{ID: "A", Result: sprints.CallResult{Reply: reply}}, finished("B", 0))
	if _, funded := state.Fund(sprints.Implementer); funded || state.Story("A").Attempts() != 0 {
		t.Errorf("funded = %t, after %d attempts", funded, state.Story("A").Attempts())
	}
	state.Config.Budget.USD = 25
	if _, funded := state.Fund(sprints.Implementer); !funded {
		t.Error(state.Shortfall(sprints.Implementer))
	}
}

func TestEstimatesAreShownApart(t *testing.T) {
	t.Parallel()
	silent, tokens := sprints.Usage{EstimatedUSD: 2}, sprints.Usage{InputTokens: 5}
	for want, usages := range map[string][]sprints.Usage{
		"$2.00 estimated":                      {silent},
		"$1.00 + $2.00 estimated":              {dollars(1), silent},
		"$1.00 + 2 unpriced + $2.00 estimated": {dollars(1), silent, tokens},
	} {
		var spend sprints.Spend
		for _, usage := range usages {
			spend = spend.Add(sprints.Reply{Usage: usage})
		}
		if spend.String() != want {
			t.Errorf("got %q, want %q", spend, want)
		}
	}
}
