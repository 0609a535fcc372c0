package stats_test

import (
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// Only the latest few reports are read, and sprints may run side by side.
func TestCarriedWorkOutlastsTheReportsThatAreRead(t *testing.T) {
	t.Parallel()
	first := stats.Report{Sprint: "sprint-1", Carried: []stats.Carried{
		{Kind: stats.CarriedFollowUp, Text: "Keep me."}, {Kind: stats.CarriedFollowUp, Text: "Dismiss me."},
	}}
	kept, dismissed := first.OwnItems()[0], first.OwnItems()[1]
	dismisser := stats.Report{Sprint: "sprint-2", StillOpen: []sprints.OpenItem{kept}, Settled: []string{dismissed.ID}}
	beside := stats.Report{Sprint: "sprint-3", StillOpen: []sprints.OpenItem{kept, dismissed}}

	reports := []stats.Report{first, dismisser, beside}
	for n := 4; n < 12; n++ {
		handover, err := stats.HandOver(reports[len(reports)-3:], nil)
		if err != nil || !slices.Equal(handover.Open, []sprints.OpenItem{kept}) {
			t.Fatalf("sprint-%d is handed %v (%v), want only %v", n, handover.Open, err, kept)
		}
		reports = append(reports, stats.Report{Sprint: sprints.Numbered(n), StillOpen: handover.Open, Settled: handover.Settled})
	}
	if settled := reports[len(reports)-1].Settled; len(settled) > 0 {
		t.Errorf("%v is still passed on, though no report lists it", settled)
	}
}
