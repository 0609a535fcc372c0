package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

func newPause(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "pause [sprint]",
		Short:   "Let the running jobs finish, and start nothing new",
		Example: `  scrum pause --reason "going offline"`,
	}
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if _, err := steer.Pause(ctx, repo, id, *reason); err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "%s starts nothing new, and its running jobs finish. To carry on: %s\n", id, view.CommandsFor(ctx, repo, id).Resume())
		return nil
	})
}
