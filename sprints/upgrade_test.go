package sprints_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

func TestRejectionsOfTheFirstReleaseGetTheirFields(t *testing.T) {
	t.Parallel()
	const redCheck = "the check \"test\" failed with exit 1.\n\n```\n$ make test\nok 1\nnot ok 2\n```\n\nThe whole log: error.log"
	for _, want := range []pipeline.Rejection{
		{Step: pipeline.StepClaim, Reason: "DONE was refused: the story's commits hold what looks like a secret.", Secret: true},
		{Step: pipeline.StepClaim, Reason: "The implementer reported BLOCKED."},
		{Step: pipeline.StepCheck, Reason: "DONE was refused: " + redCheck, Complaint: "not ok 2"},
		{Step: pipeline.StepLand, Reason: "The story could not land: " + redCheck, Complaint: "not ok 2"},
		{Step: pipeline.StepCritique, Reason: "The critic has a HIGH finding: It leaks.\n\n- HIGH: It leaks.", Lead: "The critic has a HIGH finding:"},
		{Step: pipeline.StepCritique, Reason: "The critic has a HIGH finding.\n\nOne finding: it leaks."},
		{Step: pipeline.StepPull, Reason: "A reviewer sees what looks like a secret, and " + redCheck},
	} {
		line := fmt.Sprintf(`{"v":1,"actor":"scrum","type":"sent-back","data":{"story":"US-1","step":%q,"reason":%q}}`, want.Step, want.Reason)
		var event sprints.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, event.Fact.(sprints.SentBack).Rejection); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
