package fleet_test

import (
	"context"
	"testing"

	. "github.com/scrum-cli/scrum/ceremonies/internal/jobtest" //nolint:revive // These tests are written in its terms.
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestDriverEndsACallAtTheCap(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.startWorker("w1")
	c := p.Implementer(CommitOne + costs(7) + "await never")
	atCap := func(attempts []calls.Usage) bool {
		return calls.Spend{}.Add(calls.Reply{Lost: attempts}).USD >= 5
	}

	result, err := job.Metered(t.Context(), atCap, func(ctx context.Context) (calls.Result, error) { return p.driver.Call(ctx, c) })

	Must(t, err)
	Same(t, "outcome", result.Outcome, calls.OverLimit)
	Same(t, "work", p.Changed(result.Commit), "A one.txt")
	Same(t, "cost", spent(result), 7)
}

// Nothing meters the call on the driver's side here, as when the driver has died.
func TestWorkerEndsACallAtItsAllowance(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.startWorker("w1")
	c := p.Implementer(CommitOne + `echo '{"input_tokens": 7}' > "$SCRUM_USAGE_FILE"; await never`)
	c.Allowance = &calls.Allowance{
		Call: calls.Start{Agent: "mine"}, Left: calls.Cost{USD: 5, Tokens: 1000}, Prices: map[string]config.Price{"mine": {Input: 1e6}},
	}

	result := p.Start(t.Context(), c)()

	Same(t, "outcome", result.Outcome, calls.OverLimit)
	Same(t, "work", p.Changed(result.Commit), "A one.txt")
	Same(t, "tokens", result.Usage.InputTokens, 7)
}
