package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

func newStart(a *app) *cobra.Command {
	var opts ceremonies.ResumeOptions
	cmd := &cobra.Command{
		Use:   "start [sprint]",
		Short: "Drive a sprint as far as its trust and its gates allow",
		Long: `Drive a sprint from its present phase as far as its trust allows, and measure its
gates on the way. It is "scrum resume" for a sprint that "scrum init" opened.`,
		Example: `  scrum start my-launch
  scrum start my-launch --trust L3`,
	}
	addTrustFlag(cmd, &opts.Trust, "trust", "change the sprint's trust `level` first, for good")
	addSettingFlags(cmd, &opts.Flags)
	addPullFlags(cmd, &opts.Pull)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		return a.resume(ctx, repo, id, opts)
	})
}
