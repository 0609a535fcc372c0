package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

func newCompileReport(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compile-report [sprint]",
		Short: "Print a sprint's evidence as JSON",
		Long: `Print a sprint's evidence as JSON: every lane with its criteria, rounds and verdicts,
and the audits, merges, decisions and events. It reads the journal, and judges nothing.`,
		Example: "  scrum compile-report --limit 50 > evidence.json",
	}
	limit := cmd.Flags().Int("limit", 50, "keep the latest items, up to this `number`, of each history")
	cmd.Flags().Bool("json", true, "print JSON, as it always does")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if *limit < 1 {
			return errors.New("--limit needs a number above 0")
		}
		sprint, err := inspect.Status(ctx, repo, id)
		if err != nil {
			return err
		}
		return a.printJSON(sprint.Evidence(*limit))
	})
}
