package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/pulls"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

func newPR(a *app) *cobra.Command {
	return parent(&cobra.Command{
		Use:     "pr",
		Short:   "Open, review and fix pull requests on GitHub",
		Example: "  scrum pr open\n  scrum pr review 42\n  scrum pr fix 42",
	}, newPROpen(a), newPRReview(a), newPRFix(a))
}

func newPROpen(a *app) *cobra.Command {
	opts := ceremonies.ResumeOptions{Pull: sprints.PullOptions{Mode: sprints.SprintPull}}
	cmd := &cobra.Command{
		Use:     "open [sprint]",
		Short:   "Open a pull request for a closed sprint, and see it through",
		Long:    "Open a pull request for a closed sprint, and see it through. Fixes pass the lane\nand the audit like any other work, and never move the sprint's tag.",
		Example: "  scrum pr open 3 --merge",
	}
	addSettingFlags(cmd, &opts.Flags)
	addLoopFlags(cmd, &opts.Pull.Merge, &opts.Pull.Once)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		return a.resume(ctx, repo, id, opts)
	})
}

func newPRReview(a *app) *cobra.Command {
	var opts pulls.Options
	cmd := &cobra.Command{
		Use:     "review <number|url>",
		Short:   "Have the checks, the verifier, the critic and the panel review a pull request",
		Example: "  scrum pr review 42 --dry-run",
	}
	cmd.Flags().Bool("dry-run", false, "print the review, and post nothing")
	return a.onPull(cmd, &opts, pulls.Review)
}

func newPRFix(a *app) *cobra.Command {
	var opts pulls.Options
	cmd := &cobra.Command{
		Use:     "fix <number|url>",
		Short:   "Fix a pull request's failed checks and answer its reviews, until it is ready",
		Example: "  scrum pr fix 42\n  scrum pr fix 42 --once",
	}
	addLoopFlags(cmd, &opts.Merge, &opts.Once)
	cmd.Flags().BoolVar(&opts.ReloadConfig, "reload-config", false, "carry on with this clone's "+config.Path+" and templates, and not the recorded ones")
	return a.onPull(cmd, &opts, pulls.Fix)
}

type pullBody func(context.Context, *gitops.Repository, pulls.Options) (sprints.State, error)

func (a *app) onPull(cmd *cobra.Command, opts *pulls.Options, body pullBody) *cobra.Command {
	addSettingFlags(cmd, &opts.Flags)
	cmd.Flags().BoolVar(&opts.AllowFork, "allow-fork", false, "run the code of a pull request from a fork, with your rights")
	cmd.Args = takes(1, 1, "name one pull request, by its number or its URL")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error {
			opts.Pull, opts.Watcher = args[0], a.watcher()
			dryRun, _ := cmd.Flags().GetBool("dry-run")
			if dryRun {
				opts.Watcher.Preview = func(review string) { fmt.Fprint(a.stdout, review) }
			}
			state, err := body(cmd.Context(), repo, *opts)
			return a.finish(cmd.Context(), repo, outcome{state, err}, intent{once: opts.Once, dryRun: dryRun})
		})
	}
	return cmd
}
