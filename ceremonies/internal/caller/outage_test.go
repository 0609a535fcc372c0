package caller

import (
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints"
)

func TestAnOutageIsGivenUpAfterTenMinutes(t *testing.T) {
	for name, test := range map[string]struct {
		role    sprints.Role
		outcome sprints.Outcome
		cause   sprints.Cause
		halts   bool
		detail  string
	}{
		"of the model":   {sprints.Implementer, sprints.Outage, sprints.CauseOutage, true, "codex has not reached its model for 10m"},
		"of a setup":     {sprints.Verifier, sprints.SetupOutage, sprints.CauseOutage, true, "The setup has failed on a network error for 10m"},
		"during a retro": {sprints.RetroWriter, sprints.Outage, sprints.CauseAgentFailed, false, "ECONNRESET"},
	} {
		t.Run(name, func(t *testing.T) {
			var o outages
			call := sprints.CallStarted{Seat: sprints.Seat{Role: test.role}, Agent: "codex"}
			end := func(outcome sprints.Outcome, minute int) *sprints.Stop {
				reply := sprints.Reply{Outcome: outcome, Detail: "ECONNRESET"}
				o.pace(call, &reply, awake.Time(time.Duration(minute)*time.Minute))
				return o.giveUp(call, reply)
			}
			// An outage that passed is not counted towards the next.
			if end(test.outcome, 0) != nil || end(sprints.Replied, 1) != nil {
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
