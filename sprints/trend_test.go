package sprints_test

import (
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
)

func TestTrends(t *testing.T) {
	t.Parallel()
	report := func(firstPass, landed int, cost calls.CostRecord) sprints.Report {
		return sprints.Report{Figures: sprints.Figures{FirstPass: sprints.Share{Count: firstPass, Of: landed}, Landed: sprints.Share{Count: landed, Of: landed}, Cost: cost}}
	}
	series := sprints.Series{
		report(1, 4, calls.CostRecord{USD: 8}),
		report(1, 1, calls.CostRecord{USD: 3}),
		report(5, 7, calls.CostRecord{UnpricedCalls: 60}),
	}
	got := map[string]sprints.Trend{}
	for _, trend := range series.Trends() {
		got[trend.Figure] = trend
	}
	for _, want := range []sprints.Trend{
		{Figure: "first-pass rate", Unit: sprints.InPercent, Earlier: 25, Later: 75, Direction: sprints.Better},
		// The sprint without prices does not pass for a free one.
		{Figure: "cost per landed story", Unit: sprints.InDollars, Earlier: 2, Later: 3, Direction: sprints.Worse},
		{Figure: "reopenings per story", Unit: sprints.InCounts, Direction: sprints.Steady},
	} {
		if got[want.Figure] != want {
			t.Errorf("got %+v, want %+v", got[want.Figure], want)
		}
	}
	if trends := series[:1].Trends(); trends != nil {
		t.Errorf("one sprint has the trends %v", trends)
	}
}
