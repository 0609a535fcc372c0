package estimate_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

const minute = config.Duration(time.Minute)

func TestEstimateFollowsTheScheduler(t *testing.T) {
	t.Parallel()
	// By the defaults: an implementer, the checks twice, a verifier, a critic and the panel; then the audit and the retro.
	const lane, check, closing = 10 + 2 + 3 + 3 + 2, 1, 5 + 2
	for name, tc := range map[string]struct {
		stories []string
		change  func(*sprints.State)
		minutes config.Duration
	}{
		"one story":         {[]string{"A"}, nil, lane},
		"a chain":           {[]string{"A", "B:A", "C:B"}, nil, 3 * lane},
		"side by side":      {[]string{"A", "B", "C"}, nil, lane + 2*check},
		"one lane":          {[]string{"A", "B", "C"}, func(s *sprints.State) { s.Config.Parallel = 1 }, 3 * lane},
		"the chain first":   {[]string{"A", "B", "C", "D:C"}, func(s *sprints.State) { s.Config.Parallel = 2 }, 2*lane + 2*check},
		"a shared file":     {[]string{"A", "B"}, func(s *sprints.State) { s.Stories[1].Design = s.Stories[0].Design }, 2 * lane},
		"a small budget":    {[]string{"A", "B"}, func(s *sprints.State) { s.Config.Budget.USD = 1 }, lane + check},
		"a blocked story":   {[]string{"A", "B:A"}, func(s *sprints.State) { *s = sprinttest.Record(t, *s, sprints.Blocked{Stop: sprints.Stop{Story: "A"}}) }, 2 * lane},
		"a dropped story":   {[]string{"A", "B:A"}, func(s *sprints.State) { s.Stories[1].Dropped = true }, lane},
		"a lean review":     {[]string{"A"}, func(s *sprints.State) { s.Config.Review = config.LeanReview }, lane + 2},
		"one job at a time": {[]string{"A", "B"}, func(s *sprints.State) { s.Config.MaxJobs = 1 }, 2 * (lane + 4*2)},
	} {
		state := sprinttest.Planned(t, tc.stories...)
		if tc.change != nil {
			tc.change(&state)
		}
		if got, want := estimate.Of(state).Time, (tc.minutes+closing)*minute; got != want {
			t.Errorf("%s takes %s, want %s", name, got, want)
		}
	}
}

// landedAfter is a sprint whose one story landed, after these replies of its implementer.
func landedAfter(t *testing.T, model string, replies ...calls.Reply) sprints.State {
	t.Helper()
	var state sprints.State
	for _, event := range sprinttest.DriveTo(t, pipeline.StepLanded).Events() {
		state = sprinttest.Apply(t, state, event)
		if _, opened := event.Fact.(sprints.RoundOpened); opened {
			for _, reply := range replies {
				call := sprints.CallStarted{ID: "call", Assignee: calls.Assignee{Role: roles.Implementer, Story: "A"}, Agent: "claude", Model: model}
				state = sprinttest.Record(t, state, call, sprints.CallFinished{ID: "call", Result: calls.Result{Reply: reply}})
			}
		}
	}
	return state
}

func TestEstimateGoesByHistory(t *testing.T) {
	t.Parallel()
	// What the other roles of one story, the audit and the retro cost by the defaults.
	const others = 0.9 + 1.3
	costing := func(usd float64) calls.Reply {
		return calls.Reply{Outcome: calls.Replied, Usage: calls.Usage{CostUSD: &usd}, Elapsed: 30 * minute}
	}
	unpriced := calls.Reply{Outcome: calls.Replied, Usage: calls.Usage{InputTokens: 1e6}, Elapsed: 30 * minute}
	limited := calls.Reply{Outcome: calls.RateLimited, Elapsed: minute}
	for name, tc := range map[string]struct {
		past    []sprints.State
		prices  map[string]config.Price
		usd     float64
		tokens  int64
		minutes config.Duration
		known   bool
	}{
		"the mean of stories": {past: []sprints.State{landedAfter(t, "sonnet", costing(5), costing(1)), landedAfter(t, "sonnet", costing(2))}, usd: 4, minutes: 45, known: true},
		"a rate limit":        {past: []sprints.State{landedAfter(t, "sonnet", limited, costing(5))}, usd: 5, minutes: 30, known: true},
		"another model":       {past: []sprints.State{landedAfter(t, "opus", costing(50), costing(50))}, usd: 2 * 2, minutes: 2 * 10},
		"no price":            {past: []sprints.State{landedAfter(t, "sonnet", unpriced)}, tokens: 1e6, minutes: 30, known: true},
		"no figures at all":   {past: []sprints.State{landedAfter(t, "sonnet", calls.Reply{Outcome: calls.Replied, Elapsed: 30 * minute})}, usd: 2, minutes: 30},
		"a price since":       {past: []sprints.State{landedAfter(t, "sonnet", unpriced)}, prices: map[string]config.Price{"sonnet": {Input: 3}}, usd: 3, minutes: 30, known: true},
	} {
		state := sprinttest.Planned(t, "A")
		state.Config.Prices = tc.prices
		for _, past := range append(tc.past, sprinttest.DriveTo(t, pipeline.StepPanel)) {
			state.Experience = estimate.AddSprint(state.Experience, past, state.Config)
		}
		got := estimate.Of(state)
		if math.Abs(got.USD-others-tc.usd) > 1e-6 || got.UnpricedTokens != tc.tokens || got.Unpriced != (tc.tokens > 0) ||
			got.Time != (tc.minutes+8+7)*minute || got.Sprints != len(tc.past) || slices.Contains(got.FromHistory, roles.Implementer) != tc.known {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestCheapHistoryStillNeedsItsReservations(t *testing.T) {
	t.Parallel()
	state := sprinttest.Planned(t, "A")
	usual := estimate.Needs(state)
	state.Experience = estimate.AddSprint(state.Experience, landedAfter(t, "sonnet", sprinttest.Finished("", 0.01).Result.Reply), state.Config)
	if estimate.Forecast(state) >= usual || estimate.Needs(state) != usual {
		t.Errorf("the forecast is $%.2f and it needs $%.2f, where the reservations come to $%.2f", estimate.Forecast(state), estimate.Needs(state), usual)
	}
}

func TestAnySprintIsAHistoryForAny(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 10, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		last := s.States[len(s.States)-1]
		experience := estimate.AddSprint(sprints.Experience{}, last, last.Config)
		for i := 1; i < len(s.States); i += 7 {
			state := s.States[i]
			state.Experience = experience
			if e := estimate.Of(state); !(e.USD >= state.Calls.Spent().USD) || e.USD != estimate.Forecast(state) || e.USD > estimate.Needs(state) || e.Time < 0 {
				t.Fatalf("state %d: %+v", i, e)
			}
		}
	})
}
