package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/maintenance"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
)

func newSync(a *app) *cobra.Command {
	var opts maintenance.SyncOptions
	cmd := &cobra.Command{
		Use:   "sync [sprint]",
		Short: "Push and fetch sprints, so that another clone can carry on",
		Long: `Push and fetch a sprint's journal, its commits and its close tag. With no sprint
named, it is every sprint on the remote, and the one that commands default to.`,
		Example: "  scrum sync\n  scrum sync 3 --theirs",
		Args:    takes(0, 1, "name one sprint at most"),
	}
	addSprintFlag(cmd, "all on the remote, and the usual one")
	cmd.Flags().BoolVar(&opts.Theirs, "theirs", false, "where both sides have moved on, take the remote's journal and keep this one on a ref")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if opts.Sprint, err = sprintNamed(cmd, args); err != nil {
			return err
		}
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error {
			synced, err := maintenance.Sync(cmd.Context(), repo, opts)
			if *asJSON && err == nil {
				return a.printJSON(map[string][]maintenance.Synced{"sprints": immutable.OrEmpty(synced)})
			}
			for _, sprint := range synced {
				if sprint.Fetched {
					fmt.Fprintf(a.stdout, "%s: fetched.\n", sprint.ID)
				} else {
					fmt.Fprintf(a.stdout, "%s: the remote has all of it.\n", sprint.ID)
				}
				for _, decision := range sprint.Carried {
					fmt.Fprintf(a.stdout, "  Carried over: %s\n", decision)
				}
				for _, decision := range sprint.Dropped {
					fmt.Fprintf(a.stdout, "  Dropped: %s\n", decision)
				}
			}
			return err
		})
	}
	return cmd
}
