package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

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
that is in them is saved first, and no branch or tag is touched.

With --key it retries one sprint's cleanup after a failure, which cleanup-status
names. One key is one request, however often it is given.`,
		Example: `  scrum cleanup
  scrum cleanup 3 --key disk-mended`,
		Args: takes(0, 1, "name one sprint at most"),
	}
	name := cmd.Flags().String("sprint", "", "the sprint's `id` (default: all that have finished)")
	key := cmd.Flags().String("key", "", "any `text` that names this retry")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("key") && strings.TrimSpace(*key) == "" {
			return errors.New("--key is empty: give any text that names this retry")
		}
		if name := cmp.Or(append(args, *name)...); name != "" || *key != "" {
			return a.inSprint(cmd.Context(), name, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
				return a.cleanup(ctx, repo, id, *key)
			})
		}
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error { return a.cleanupAll(cmd.Context(), repo) })
	}
	return cmd
}

func (a *app) cleanup(ctx context.Context, repo *gitops.Repository, id sprints.ID, key string) error {
	done, err := ceremonies.Cleanup(ctx, repo, id, key)
	if err != nil {
		return err
	}
	a.receipt.Cleanups = append(a.receipt.Cleanups, done)
	switch {
	case done.Status.State == ceremonies.CleanupFailed:
		return sprints.Refusal(fmt.Sprintf("the cleanup of %s failed: %s: correct that, and run this again", id, templates.Line(done.Status.Failure)))
	case done.Action == ceremonies.CleanupReplayed:
		fmt.Fprintf(a.stdout, "%s: request %d has succeeded already.\n", id, done.Request.ID)
	default:
		fmt.Fprintf(a.stdout, "%s: removed %s.\n", id, templates.Count(done.Removed, "worktree"))
	}
	return nil
}

func (a *app) cleanupAll(ctx context.Context, repo *gitops.Repository) error {
	ids, err := ceremonies.List(ctx, repo)
	if err != nil {
		return err
	}
	var failures []error
	for _, id := range ids {
		switch status, err := ceremonies.ReadCleanup(ctx, repo, id); {
		case err != nil || status.State == ceremonies.CleanupSucceeded:
			failures = append(failures, err)
		case status.State != ceremonies.CleanupNotDue:
			failures = append(failures, a.cleanup(ctx, repo, id, ""))
		case len(status.Worktrees) > 0:
			fmt.Fprintf(a.stdout, "%s: still open, so it keeps its worktrees.\n", id)
		}
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, "No finished sprint has a worktree left.")
	return nil
}
