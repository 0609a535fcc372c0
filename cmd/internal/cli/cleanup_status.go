package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/maintenance"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

func newCleanupStatus(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cleanup-status [sprint]",
		Short:   "Show whether a sprint's worktrees are gone, and if not, why",
		Example: "  scrum cleanup-status 3 --json",
	}
	asJSON := jsonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		status, err := maintenance.ReadCleanup(ctx, repo, id)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(status)
		}
		fmt.Fprintf(a.stdout, "%s: cleanup_state=%s, with %s left.\n", id, status.State, templates.Count(len(status.Worktrees), "worktree"))
		switch status.State {
		case maintenance.CleanupFailed:
			fmt.Fprintf(a.stdout, "%sCorrect that, and run: scrum cleanup %s --key retry-%d\n", indent(status.Failure), id, len(status.Requests)+1)
		case maintenance.CleanupPending, maintenance.CleanupKept:
			fmt.Fprintf(a.stdout, "To remove them: scrum cleanup %s\n", id)
		}
		return nil
	})
}
