package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

func newApprove(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [sprint]",
		Short: "Let a sprint cross the one boundary that it waits at",
		Long: `Let a sprint cross the boundary between two phases that it waits at, once. This
only records, and never overrides a gate: "scrum resume" then carries on.`,
		Example: `  scrum approve --reason "the designs are right"`,
	}
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		state, err := steer.Approve(ctx, repo, id, *reason)
		if err == nil {
			printMove(a.stdout, state, view.CommandsFor(ctx, repo, id))
		}
		return err
	})
}

func printMove(w io.Writer, state sprints.State, c view.Commands) {
	fmt.Fprintf(w, "%s %s.\nTo carry on: %s\n", state.ID, view.Move(state.Moves[len(state.Moves)-1].PhaseMoved), c.Resume())
}
