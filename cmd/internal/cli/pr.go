package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

func newPR(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pr",
		Short: "Open, review and fix pull requests on GitHub",
		Args:  cobra.ArbitraryArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say what to do: `scrum pr open`, `scrum pr review <number>` or `scrum pr fix <number>`")
		},
	}
	cmd.AddCommand(newPROpen(a), newPRReview(a), newPRFix(a))
	return cmd
}

func newPROpen(a *app) *cobra.Command {
	opts := ceremonies.ResumeOptions{Pull: ceremonies.PullOptions{Mode: sprints.SprintPull}}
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
	var opts ceremonies.ForeignOptions
	cmd := &cobra.Command{
		Use:     "review <number|url>",
		Short:   "Have the checks, the verifier, the critic and the panel review a pull request",
		Example: "  scrum pr review 42 --dry-run",
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "print the review, and post nothing")
	cmd.PreRun = func(*cobra.Command, []string) {
		if *dryRun {
			opts.Preview = func(review string) { fmt.Fprint(a.stdout, review) }
		}
	}
	return a.onPull(cmd, &opts, ceremonies.ReviewPull)
}

func newPRFix(a *app) *cobra.Command {
	var opts ceremonies.ForeignOptions
	cmd := &cobra.Command{
		Use:     "fix <number|url>",
		Short:   "Fix a pull request's failed checks and answer its reviews, until it is ready",
		Example: "  scrum pr fix 42\n  scrum pr fix 42 --once",
	}
	addLoopFlags(cmd, &opts.Merge, &opts.Once)
	cmd.Flags().BoolVar(&opts.ReloadConfig, "reload-config", false, "carry on with this clone's "+sprints.ConfigPath+" and templates, and not the recorded ones")
	return a.onPull(cmd, &opts, ceremonies.FixPull)
}

type pullBody func(context.Context, *gitops.Repository, ceremonies.ForeignOptions) (sprints.State, error)

func (a *app) onPull(cmd *cobra.Command, opts *ceremonies.ForeignOptions, body pullBody) *cobra.Command {
	addSettingFlags(cmd, &opts.Flags)
	cmd.Flags().BoolVar(&opts.AllowFork, "allow-fork", false, "run the code of a pull request from a fork, with your rights")
	cmd.Args = takes(1, 1, "name one pull request, by its number or its URL")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error {
			opts.Pull, opts.Watcher = args[0], a.watcher()
			state, err := body(cmd.Context(), repo, *opts)
			return a.finish(cmd.Context(), repo, outcome{state, err}, intent{once: opts.Once, dryRun: opts.Preview != nil})
		})
	}
	return cmd
}

// addPullFlags adds --pr and the flags that go with it.
func addPullFlags(cmd *cobra.Command, opts *ceremonies.PullOptions) {
	cmd.Flags().Func("pr", "open a pull request and see it through; the `mode` story adds one per story, and off does without", func(text string) error {
		switch mode := sprints.PullMode(text); mode {
		case sprints.SprintPull, sprints.StoryPulls:
			opts.Mode = mode
		case "off":
			opts.Withdraw = true
		default:
			return errors.New("write --pr, --pr=story or --pr=off")
		}
		return nil
	})
	cmd.Flags().Lookup("pr").NoOptDefVal = string(sprints.SprintPull)
	addLoopFlags(cmd, &opts.Merge, &opts.Once)
}

func addLoopFlags(cmd *cobra.Command, merge *sprints.MergeMethod, once *bool) {
	cmd.Flags().BoolVar(once, "once", false, "handle what is on the pull request now, and exit instead of waiting")
	cmd.Flags().Func("merge", "merge it when it is green and approved, by the `method` merge, squash or rebase; off takes that back", func(text string) error {
		switch *merge = sprints.MergeMethod(text); *merge {
		case sprints.MergeAllowed, sprints.MergeCommit, sprints.MergeSquash, sprints.MergeRebase, ceremonies.MergeOff:
			return nil
		}
		return errors.New("write --merge, or --merge=merge, squash, rebase or off")
	})
	cmd.Flags().Lookup("merge").NoOptDefVal = string(sprints.MergeAllowed)
}

// printPull says how a pull request stands.
func printPull(w io.Writer, pull sprints.Pull) {
	how := map[sprints.PullOutcome]string{sprints.PullReady: "green, approved and not merged", sprints.PullMerged: "merged", sprints.PullReviewed: "reviewed"}
	fmt.Fprintf(w, "%s is %s.\n", pull.URL, how[pull.Outcome])
	if pull.Note != "" {
		fmt.Fprintln(w, pull.Note)
	}
}

// printPullSummary ends a journal that is about someone's pull request.
func printPullSummary(w io.Writer, state sprints.State) {
	pull := state.Pull("")
	fmt.Fprintln(w)
	printPull(w, pull)
	fmt.Fprintf(w, "Cost: %s\n\nRESULT_scrum=PR_DONE pr=%d outcome=%s\n", spending(state), pull.Number, pull.Outcome)
}
