package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

func newAbort(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "abort [sprint]",
		Short:   "End a sprint for good, without a tag, and delete nothing",
		Example: `  scrum abort --reason "the goal changed"`,
	}
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		state, err := steer.Abort(ctx, repo, id, *reason)
		if err != nil {
			return err
		}
		printAborted(a.stdout, state)
		return nil
	})
}

func printAborted(w io.Writer, state sprints.State) {
	fmt.Fprintf(w, "%s is aborted, and nothing was deleted. What landed is on %s.\n", state.ID, state.Branch)
	fmt.Fprintf(w, "`scrum salvage %s` puts its other work on branches, and `scrum cleanup` removes its worktrees.\n", state.ID.Short())
}
