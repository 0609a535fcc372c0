package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/upkeep"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

func newSalvage(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "salvage [sprint]",
		Short: "List the work that never landed, and put it on branches",
		Long: `List the work that a sprint saved and never landed: blocked and dropped stories,
files that an agent left uncommitted, its stashes, and what was on a branch that
was restored. Each piece is put on a branch of its own.`,
		Example: `  scrum salvage --list
  scrum salvage 3`,
	}
	listOnly := cmd.Flags().Bool("list", false, "only list it, and make no branch")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		saved, err := upkeep.Saved(ctx, repo, id)
		if err != nil {
			return err
		}
		if len(saved) == 0 {
			fmt.Fprintf(a.stdout, "%s has no saved work that is not on its branch.\n", id)
		}
		table := newTable(a.stdout)
		defer func() { _ = table.Flush() }()
		for _, work := range saved {
			place := string(work.Ref)
			if !*listOnly {
				if err := upkeep.Salvage(ctx, repo, work); err != nil {
					return err
				}
				place = work.Branch
			}
			subject, _, _ := strings.Cut(work.Commit.Message, "\n")
			fmt.Fprintf(table, "%s\t%s\t%s\n", place, work.Commit.Hash.Short(), templates.Clip(subject, 72))
		}
		return nil
	})
}
