package proof

import (
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/stub"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

func TestOutcomeAgainstEmptiedFunctions(t *testing.T) {
	const failed, broken, hollow, passed = pipeline.OutcomeFailed, pipeline.OutcomeBroken, pipeline.OutcomeHollow, pipeline.OutcomePassed
	var (
		complete = stub.Version{Emptied: []string{"f"}, Complete: true}
		partial  = stub.Version{Emptied: []string{"f"}}
		restored = stub.Version{Complete: true}
		lossy    = stub.Version{Emptied: []string{"f"}, Complete: true, EmptiesOld: true}
	)
	for name, c := range map[string]struct {
		test    weakFailure
		status  job.TestStatus
		version stub.Version
		want    pipeline.TestOutcome
	}{
		"it fails":                          {weakFailure{origin: brandNew, onBase: broken}, job.TestFailed, partial, failed},
		"it has no result":                  {weakFailure{origin: brandNew, onBase: broken}, "", complete, broken},
		"it calls the function and passes":  {weakFailure{origin: brandNew, onBase: broken, namesEmptied: true}, job.TestPassed, complete, hollow},
		"it asserts that the name exists":   {weakFailure{origin: brandNew, onBase: failed, asserted: true, namesEmptied: true}, job.TestPassed, complete, hollow},
		"it only shares the file":           {weakFailure{origin: brandNew, onBase: broken}, job.TestPassed, complete, passed},
		"it may be about a constant":        {weakFailure{origin: brandNew, onBase: failed, namesEmptied: true}, job.TestPassed, partial, broken},
		"it asserts on nothing at all":      {weakFailure{origin: brandNew, onBase: broken, assertsNothing: true}, job.TestPassed, partial, hollow},
		"it follows a new signature":        {weakFailure{origin: edited, onBase: broken}, job.TestPassed, restored, broken},
		"it met a crash in an old body":     {weakFailure{origin: brandNew, onBase: failed, namesEmptied: true}, job.TestPassed, lossy, failed},
		"an old test reads a new row":       {weakFailure{origin: untouched}, job.TestFailed, complete, failed},
		"an old test's function is emptied": {weakFailure{origin: untouched}, job.TestFailed, lossy, ""},
	} {
		if got := c.test.outcome(c.status, c.version); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
