package ceremonies

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// ownersBacklog reads the latest reply that holds a backlog. An owner who is
// asked only for its verdict may or may not write the stories again.
func ownersBacklog(answer caller.Report, baseRed bool) (latest backlog.Backlog, faults []string) {
	for _, part := range slices.Backward(answer.Parts) {
		if latest, faults = settings.ReadBacklog([]byte(part), settings.BacklogRules{BaseRed: baseRed}); len(latest.Stories) > 0 {
			break
		}
	}
	return latest, faults
}

// ownerCap ends the back and forth with the product owner, and turns to the user.
func ownerCap(state sprints.State) *sprints.Stop {
	switch planning := state.Planning; {
	case planning.Returns > sprints.MaxReturns:
		detail := fmt.Sprintf("The product owner's last %d backlogs could not be run:\n\n- %s", planning.Returns, strings.Join(planning.Returned.Faults, "\n- "))
		return &sprints.Stop{Cause: sprints.CauseExhausted, Role: roles.ProductOwner, Detail: detail}
	case planning.Refinements >= sprints.MaxReturns:
		detail := fmt.Sprintf("The product owner has refined the backlog %d times, and the tech leads still cannot work from it.", planning.Refinements)
		for _, story := range state.Unrefined() {
			detail += fmt.Sprintf("\n\nOn %s: %s", story.ID, story.Refinement)
		}
		return &sprints.Stop{Cause: sprints.CauseClarification, Role: roles.ProductOwner, Detail: detail}
	default:
		return nil
	}
}

// showBacklog lets the user change the budget, or stop, before money is spent on the stories.
func (d *driver) showBacklog(ctx context.Context, state sprints.State) error {
	if d.watcher.Backlog == nil {
		return nil
	}
	switch usd := d.watcher.Backlog(ctx, state); {
	case ctx.Err() != nil || usd == state.Config.Budget.USD:
		return ctx.Err()
	case usd <= 0:
		detail := fmt.Sprintf("The backlog would take about $%.2f, and the budget is $%.2f.", estimate.Forecast(state), state.Config.Budget.USD)
		return &sprints.Stop{Cause: sprints.CauseBudget, Detail: detail}
	default:
		return d.Journal.Record(ctx, sprints.Reconfigured{Settings: state.WithFlags(config.Flags{Budget: config.Budget{USD: usd}})})
	}
}
