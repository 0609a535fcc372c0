package stats_test

import (
	"testing"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/stats"
)

func TestWorkIsCarriedOnlyOnceItStops(t *testing.T) {
	t.Parallel()
	running := sprinttest.DriveTo(t, pipeline.StepPanel)
	if carried := stats.NewReport(running, true).Carried; len(carried) > 0 {
		t.Errorf("a running sprint carries %v", carried)
	}
	halted := sprinttest.Record(t, running, sprints.Halted{Stop: sprints.Stop{Cause: sprints.CauseBudget}})
	for _, report := range []stats.Report{stats.NewReport(running, false), stats.NewReport(halted, true)} {
		if len(report.Carried) != 1 || report.Carried[0].Kind != stats.CarriedUnfinished {
			t.Errorf("a stopped sprint carries %v, want its unfinished story", report.Carried)
		}
	}
}

func TestAnExplanationIsShownWithItsQuestion(t *testing.T) {
	t.Parallel()
	state := sprinttest.Record(t, sprinttest.Planned(t, "A"),
		sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseClarification, Story: "A", Detail: "Which colour?"}},
		sprints.Answered{Story: "A", Choice: sprints.Explain, Text: "Blue."})
	const want = "A, at `needs-clarification`: \"Blue.\", in answer to \"Which colour?\""
	if got := stats.NewReport(state, false).Corrections; len(got) != 1 || got[0].String() != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
