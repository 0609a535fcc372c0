package caller

import (
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func TestAnOutageIsGivenUpAfterTenMinutes(t *testing.T) {
	for name, test := range map[string]struct {
		role    roles.Role
		outcome calls.Outcome
		cause   sprints.Cause
		halts   bool
		detail  string
	}{
		"of the model":   {roles.Implementer, calls.Outage, sprints.CauseOutage, true, "codex has not reached its model for 10m"},
		"of a setup":     {roles.Verifier, calls.SetupOutage, sprints.CauseOutage, true, "The setup has failed on a network error for 10m"},
		"during a retro": {roles.RetroWriter, calls.Outage, sprints.CauseAgentFailed, false, "ECONNRESET"},
	} {
		t.Run(name, func(t *testing.T) {
			var o outages
			call := calls.Start{Assignee: calls.Assignee{Role: test.role}, Agent: "codex"}
			end := func(outcome calls.Outcome, minute int) *sprints.Stop {
				reply := calls.Reply{Outcome: outcome, Detail: "ECONNRESET"}
				o.pace(call, &reply, awake.Time(time.Duration(minute)*time.Minute))
				return o.giveUp(call, reply)
			}
			// An outage that passed is not counted towards the next.
			if end(test.outcome, 0) != nil || end(calls.Replied, 1) != nil {
				t.Fatal("gave up on an outage of one minute")
			}
			for minute := 5; minute < 15; minute++ {
				if stop := end(test.outcome, minute); stop != nil {
					t.Fatalf("gave up at minute %d: %v", minute, stop)
				}
			}
			stop := end(test.outcome, 15)
			if stop == nil || stop.Cause != test.cause || stop.Halts() != test.halts || !strings.Contains(stop.Detail, test.detail) {
				t.Errorf("stop = %+v", stop)
			}
		})
	}
}
