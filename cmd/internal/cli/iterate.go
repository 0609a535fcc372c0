package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/advance"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/phases"
)

func newIterate(a *app) *cobra.Command {
	var opts ceremonies.ResumeOptions
	cmd := &cobra.Command{
		Use:   "iterate [sprint]",
		Short: "Mend and measure until the code matches its design",
		Long: `Measure how well the code matches the stories and their designs (gate M1), mend
the gaps in a lane like any other, and measure again: until the match is 100,
five times at most. Running this approves the move to iterate, and no other.`,
		Example: `  scrum iterate my-launch`,
	}
	addSettingFlags(cmd, &opts.Flags)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		opts.Watcher = a.watcher()
		iterate := func() (sprints.State, error) { return advance.Iterate(ctx, repo, id, opts) }
		return a.driveWith(ctx, repo, intent{drive: iterate, arrived: printMatch})
	})
}

func printMatch(w io.Writer, state sprints.State, c view.Commands) {
	fmt.Fprintf(w, "\nThe match of %s is %s, after %s.\n", state.ID, state.Gates().Match().Shown(), text.Count(state.Stories.Iterations(), "iteration"))
	output.Readings(w, sprints.ExitReadings(state, phases.QA))
	fmt.Fprintf(w, "\nTo carry on: %s\n", c.Resume())
}
