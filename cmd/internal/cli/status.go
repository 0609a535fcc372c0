package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

func newStatus(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [sprint]",
		Short: "Show where each story stands, and what waits on whom",
		Example: `  scrum status
  scrum status 3 --json`,
	}
	asJSON := jsonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		sprint, err := inspect.Status(ctx, repo, id)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(sprint)
		}
		// Which sprint is the usual one takes reading them all, and is known unless one was named.
		var ways view.Commands
		if named := cmd.Flags().NArg() > 0 || cmd.Flags().Changed("sprint"); named && sprint.Status != sprints.StatusClosed {
			ways = view.CommandsFor(ctx, repo, id)
		}
		output.Status(a.stdout, sprint, ways)
		return nil
	})
}
