package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/maintenance"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
)

type savedReceipt struct {
	Ref    gitops.Ref  `json:"ref"`
	Commit gitops.Hash `json:"commit"`
	// Branch is empty where the work was only listed.
	Branch  string `json:"branch"`
	Subject string `json:"subject"`
}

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
		saved, err := maintenance.Saved(ctx, repo, id)
		if err != nil {
			return err
		}
		if len(saved) == 0 {
			fmt.Fprintf(a.stdout, "%s has no saved work that is not on its branch.\n", id)
		}
		a.receipt.Saved = []savedReceipt{}
		table := output.NewTable(a.stdout)
		defer func() { _ = table.Flush() }()
		for _, work := range saved {
			piece := savedReceipt{Ref: work.Ref, Commit: work.Commit.Hash}
			piece.Subject, _, _ = strings.Cut(work.Commit.Message, "\n")
			if !*listOnly {
				if err := maintenance.Salvage(ctx, repo, work); err != nil {
					return err
				}
				piece.Branch = work.Branch
			}
			a.receipt.Saved = append(a.receipt.Saved, piece)
			fmt.Fprintf(table, "%s\t%s\t%s\n", cmp.Or(piece.Branch, string(piece.Ref)), piece.Commit.Short(), text.Clip(piece.Subject, 72))
		}
		return nil
	})
}
