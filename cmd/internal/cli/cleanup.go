package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

func newCleanup(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cleanup [sprint]",
		Short: "Remove the worktrees of closed and aborted sprints",
		Long: `Remove the worktrees of closed and aborted sprints, or of the one named. Work
that is in them is saved first, and no branch or tag is touched.`,
		Example: "  scrum cleanup",
		Args:    takes(0, 1, "name one sprint at most"),
	}
	name := cmd.Flags().String("sprint", "", "the sprint's `id` (default: all that have finished)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if name := cmp.Or(append(args, *name)...); name != "" {
			return a.inSprint(cmd.Context(), name, a.cleanup)
		}
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error { return a.cleanupAll(cmd.Context(), repo) })
	}
	return cmd
}

func (a *app) cleanup(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	removed, err := ceremonies.Cleanup(ctx, repo, id)
	if err == nil {
		fmt.Fprintf(a.stdout, "%s: removed %s.\n", id, templates.Count(removed, "worktree"))
	}
	return err
}

func (a *app) cleanupAll(ctx context.Context, repo *gitops.Repository) error {
	ids, err := ceremonies.List(ctx, repo)
	if err != nil {
		return err
	}
	var failures []error
	for _, id := range ids {
		switch standup, err := ceremonies.Status(ctx, repo, id); {
		case err != nil || len(standup.Worktrees) == 0:
			failures = append(failures, err)
		case standup.Finished():
			failures = append(failures, a.cleanup(ctx, repo, id))
		default:
			fmt.Fprintf(a.stdout, "%s: still open, so it keeps its worktrees.\n", id)
		}
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, "No finished sprint has a worktree left.")
	return nil
}
