package stats_test

import (
	"testing"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/stats"
)

func TestTrends(t *testing.T) {
	t.Parallel()
	report := func(firstPass, landed int, cost calls.CostRecord) stats.Report {
		return stats.Report{FirstPass: stats.Share{Count: firstPass, Of: landed}, Landed: stats.Share{Count: landed, Of: landed}, Cost: cost}
	}
	series := stats.Series{
		report(1, 4, calls.CostRecord{USD: 8}),
		report(1, 1, calls.CostRecord{USD: 3}),
		report(5, 7, calls.CostRecord{UnpricedCalls: 60}),
	}
	got := map[string]stats.Trend{}
	for _, trend := range series.Trends() {
		got[trend.Figure] = trend
	}
	for _, want := range []stats.Trend{
		{Figure: "first-pass rate", Unit: stats.InPercent, Earlier: 25, Later: 75, Direction: stats.Better},
		// The sprint without prices does not pass for a free one.
		{Figure: "cost per landed story", Unit: stats.InDollars, Earlier: 2, Later: 3, Direction: stats.Worse},
		{Figure: "reopenings per story", Unit: stats.InCounts, Direction: stats.Steady},
	} {
		if got[want.Figure] != want {
			t.Errorf("got %+v, want %+v", got[want.Figure], want)
		}
	}
	if trends := series[:1].Trends(); trends != nil {
		t.Errorf("one sprint has the trends %v", trends)
	}
}
