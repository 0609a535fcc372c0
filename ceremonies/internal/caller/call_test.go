package caller

import (
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// A fallback can take every call from an agent's third limit until the retro,
// so that nothing has ended its streak when the limit lifts.
func TestRetroAsksAnAgentWhoseLimitHasLifted(t *testing.T) {
	t.Parallel()
	var state sprints.State
	state.Limits = map[string]sprints.Limit{"first": {Streak: sprints.MaxFailures, Until: time.Now().Add(-time.Minute)}}
	if stop := notWorthTheWait(state, sprints.CallStarted{Assignee: calls.Assignee{Role: roles.RetroWriter}, Agent: "first"}); stop != nil {
		t.Errorf("it gave up: %s", stop.Detail)
	}
}
