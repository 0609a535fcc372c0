package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
)

func newDispatch(a *app) *cobra.Command {
	return a.onSprint(&cobra.Command{
		Use:   "dispatch [sprint]",
		Short: "Release the lanes that are ready",
		Long: `Release the lanes whose dependencies have landed, as far as lanes and money allow.
A running sprint does that by itself. This only records, and is safe to repeat.`,
		Example: "  scrum dispatch",
	}, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		_, released, err := steer.Dispatch(ctx, repo, id)
		if err != nil {
			return err
		}
		if a.receipt.Released = immutable.OrEmpty(released); len(released) == 0 {
			fmt.Fprintf(a.stdout, "No other lane of %s is ready.\n", id)
		} else {
			fmt.Fprintf(a.stdout, "Released %s.\n", text.List(released))
		}
		return a.pointOnward(ctx, repo, id)
	})
}
