package sprints_test

import (
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

func TestWorkIsCarriedOnlyOnceItStops(t *testing.T) {
	t.Parallel()
	running := driveTo(t, pipeline.StepPanel)
	if carried := running.Report(true).Carried; len(carried) > 0 {
		t.Errorf("a running sprint carries %v", carried)
	}
	halted := record(t, running, sprints.Halted{Stop: sprints.Stop{Cause: sprints.CauseBudget}})
	for _, report := range []sprints.Report{running.Report(false), halted.Report(true)} {
		if len(report.Carried) != 1 || report.Carried[0].Kind != sprints.CarriedUnfinished {
			t.Errorf("a stopped sprint carries %v, want its unfinished story", report.Carried)
		}
	}
}

func TestAnExplanationIsShownWithItsQuestion(t *testing.T) {
	t.Parallel()
	state := record(t, planned(t, "A"),
		sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseClarification, Story: "A", Detail: "Which colour?"}},
		sprints.Answered{Story: "A", Choice: sprints.Explain, Text: "Blue."})
	const want = "A, at `needs-clarification`: \"Blue.\", in answer to \"Which colour?\""
	if got := state.Report(false).Corrections; len(got) != 1 || got[0].String() != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
