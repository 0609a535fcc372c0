package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

func newResume(a *app) *cobra.Command {
	var (
		opts           ceremonies.ResumeOptions
		restore, adopt bool
	)
	cmd := &cobra.Command{
		Use:   "resume [sprint]",
		Short: "Drive a stopped or crashed sprint onward",
		Long:  "Drive a stopped or crashed sprint onward. No agent call that finished is made again.",
		Example: `  scrum resume
  scrum resume 3 --max-budget-usd 30
  scrum resume --restore`,
	}
	addSettingFlags(cmd, &opts.Flags)
	addPullFlags(cmd, &opts.Pull)
	cmd.Flags().BoolVar(&opts.ReloadConfig, "reload-config", false, "read "+config.Path+" and the templates again")
	cmd.Flags().StringVar(&opts.Reason, "reason", "", "a `text` that says why, for the record")
	cmd.Flags().BoolVar(&restore, "restore", false, "put back a sprint branch that someone else moved; what was on it is saved")
	cmd.Flags().BoolVar(&adopt, "adopt", false, "take someone else's commits on the sprint branch through the checks and the audit")

	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		switch {
		case restore && adopt:
			return errors.New("--restore and --adopt are opposites: give one")
		case restore:
			opts.Remedy = ceremonies.RestoreBranch
		case adopt:
			opts.Remedy = ceremonies.AdoptBranch
		}
		return a.resume(ctx, repo, id, opts)
	})
}

func (a *app) resume(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts ceremonies.ResumeOptions) error {
	opts.Watcher = a.watcher()
	state, err := ceremonies.Resume(ctx, repo, id, opts)
	return a.finish(ctx, repo, outcome{state, err}, intent{once: opts.Pull.Once})
}
