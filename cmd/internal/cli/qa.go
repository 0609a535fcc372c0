package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/measure"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/gates"
)

func newQA(a *app) *cobra.Command {
	opts := measure.Options{Gates: []gates.ID{gates.DataFlow}}
	cmd := &cobra.Command{
		Use:   "qa [sprint]",
		Short: "Follow data through a feature's seven hops (gate S1)",
		Long: `Follow data from the UI to storage and back, in seven hops. A hop that the project
does not have is reported as not applicable. Only a check of the whole sprint
passes the gate S1.`,
		Example: `  scrum qa my-launch --feature auth`,
	}
	cmd.Flags().StringVar(&opts.Feature, "feature", "", "check only this `feature`")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		return a.measure(ctx, repo, id, opts)
	})
}
