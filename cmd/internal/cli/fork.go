package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/prepare"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

func newFork(a *app) *cobra.Command {
	var opts ceremonies.RunOptions
	cmd := &cobra.Command{
		Use:   "fork [sprint] --new <id>",
		Short: "Carry a sprint's unfinished work over into a new one",
		Long: `Open a new sprint on the tip of another, with the stories that have not landed
there, their designs and their unlanded commits. It has the same context and
trust, today's configuration and fresh gates. The source stays as it is.`,
		Example: `  scrum fork my-launch --new my-launch-v2`,
	}
	name := cmd.Flags().String("new", "", "the new sprint's `id`")
	cmd.Flags().StringVar(&opts.Goal, "goal", "", "start on another goal, and carry no story over")
	addTrustFlag(cmd, &opts.Trust, "trust", "the new sprint's trust `level` (default: the source's)")
	addSettingFlags(cmd, &opts.Flags)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) (err error) {
		if *name == "" {
			return errors.New("the new sprint needs an id: add --new <id>")
		}
		if opts.ID, err = sprints.ParseName(*name); err != nil {
			return err
		}
		opts.Watcher.Note = a.note
		state, err := prepare.Fork(ctx, repo, id, opts)
		return a.opened(ctx, repo, outcome{state, err})
	})
}
