package fleet_test

import (
	"context"
	"testing"

	. "github.com/scrum-cli/scrum/ceremonies/internal/jobtest" //nolint:revive // These tests are written in its terms.
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints"
)

func TestDriverEndsACallAtTheCap(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	p.hire("w1")
	c := p.Implementer(CommitOne + costs(7) + "await never")
	atCap := func(attempts []sprints.Usage) bool { return sprints.Spend{}.Add(sprints.Reply{Lost: attempts}).USD >= 5 }

	result, err := job.Metered(t.Context(), atCap, func(ctx context.Context) (sprints.CallResult, error) { return p.driver.Call(ctx, c) })

	Must(t, err)
	Same(t, "outcome", result.Outcome, sprints.OverLimit)
	Same(t, "work", p.Changed(result.Commit), "A one.txt")
	Same(t, "cost", spent(result), 7)
}
