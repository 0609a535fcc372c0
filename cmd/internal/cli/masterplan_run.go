package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

func newMasterPlanRun(a *app) *cobra.Command {
	var opts ceremonies.RunOptions
	cmd := &cobra.Command{
		Use:   "run <project>",
		Short: "Run a master plan's sprints, each from the last one's tag",
		Long: `Run a master plan's sprints in order, each from the tag of the one before, under
one budget. Where a sprint stops, see to it and run this again.`,
		Example: "  scrum master-plan run q2 --max-budget-usd 80",
		Args:    takes(1, 1, "name one project"),
	}
	addPlanFlags(cmd, &opts)
	cmd.Flags().Lookup("base").Usage = "start the first sprint from this `ref` (default: the plan's base)"
	cmd.Flags().Lookup("trust").Usage = "change the trust `level` of its open and later sprints, for good"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, project := cmd.Context(), sprints.ParseID(args[0])
		return a.inRepository(ctx, func(repo *gitops.Repository) error {
			opts.Watcher = a.watcher()
			run := func() (sprints.State, error) {
				state, err := ceremonies.RunPlan(ctx, repo, project, opts)
				if plan, readErr := ceremonies.FindPlan(context.WithoutCancel(ctx), repo, project); readErr == nil && plan.Journal.Roadmap != nil {
					a.receipt.Plan = receiptOf(plan, false)
					a.screen.hide()
					fmt.Fprintf(a.stdout, "\nThe cost of the master plan %s: %s.\n\n", project, planSpending(plan))
					printRoadmap(a.stdout, plan)
				}
				return state, err
			}
			return a.driveWith(ctx, repo, intent{drive: run, project: project})
		})
	}
	return cmd
}
