package sprints_test

import (
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
)

// Play fails where the driver would spin, be refused, or offer an answer that does not work.
func TestSprintIsNeverStuck(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	sprinttest.ForAllSprints(t, 200, sprinttest.Unbounded, func(_ *testing.T, s sprinttest.Sprint) {
		for i, event := range s.Events {
			seen[event.Type()] = true
			reach := func(name string, holds bool) { seen[name] = seen[name] || holds }
			switch fact := event.Fact.(type) {
			case sprints.PullCleared:
				reach("a story's pull request", fact.Story != "")
			case sprints.DeliveryChosen:
				reach("an offer after the close", s.States[i].Closed())
				reach("a withdrawal", s.States[i].Delivery.On() && !fact.On())
			case sprints.Closed:
				reach("the close of a fix", s.States[i].Purpose == sprints.ForFix)
				reach("a close on remote checks", s.States[i].Config.ChecksRemotely())
			case sprints.Blocked:
				seen[string(fact.Stop.Cause)] = true
			case sprints.SentBack:
				seen["back at "+string(fact.Step)] = true
			}
		}
	})

	// The other properties are worth only as much as the sprints reach.
	wanted := []string{
		"needs-clarification", "needs-descope", "panel-escalated", "high-risk", "story-blocked", "iteration-exhausted",
		"quality-gate-fail", "no-verdict", "could-not-rule", "agent-failed", "back at claim", "back at checks", "back at proof",
		"back at verifier", "back at critic", "back at panel", "back at land", "back at audit", "back at revert",
		"back at pull-request", "back at steer", "a story's pull request", "an offer after the close", "a withdrawal", "the close of a fix", "a close on remote checks",
	}
	for name := range sprints.Facts {
		// A master plan is no sprint, and has tests of its own.
		if name != "roadmap-written" {
			wanted = append(wanted, name)
		}
	}
	for _, name := range wanted {
		if !seen[name] && !t.Failed() {
			t.Errorf("no sprint reached %q", name)
		}
	}
}
