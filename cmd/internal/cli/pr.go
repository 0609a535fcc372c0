package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/pulls"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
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
		Short:   "Run the checks, the proof and the reviewers on a pull request, and post one review",
		Example: "  scrum pr review 42 --dry-run",
	}
	cmd.Flags().Bool("dry-run", false, "print the review, and post nothing")
	addProofFlags(cmd, &opts.Kind, &opts.AllowTestChanges)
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
	cmd.Args = argCount(1, 1, "name one pull request, by its number or its URL")
	return a.onRepository(cmd, func(ctx context.Context, repo *gitops.Repository, args []string) error {
		opts.Pull, opts.Watcher = args[0], a.watcher()
		dryRun, _ := cmd.Flags().GetBool("dry-run")
		if dryRun {
			opts.Watcher.Preview = func(review string) { fmt.Fprint(a.stdout, review) }
		}
		state, err := body(ctx, repo, *opts)
		return a.finish(ctx, repo, outcome{state, err}, driveOptions{once: opts.Once, dryRun: dryRun})
	})
}

func newReconcilePR(a *app) *cobra.Command {
	var opts steer.ReconcileOptions
	cmd := &cobra.Command{
		Use:   "reconcile-pr [sprint]",
		Short: "Move an aborted sprint's pull request to a lane of its replacement",
		Long: `Move an aborted sprint's pull request to a lane of its replacement, which has to
be paused. The lane starts from that work, passes its reviewers, and then pushes
to the same pull request.`,
		Example: `  scrum reconcile-pr --sprint 4 --pr 42 --story US-2 --reason "sprint 3 was aborted"`,
	}
	cmd.Flags().StringVar(&opts.Repository, "repository", "", "make sure that the pull request is in `owner/name`")
	cmd.Flags().StringVar(&opts.Pull, "pr", "", "the pull request's `number` or URL")
	cmd.Flags().StringVar((*string)(&opts.Story), "story", "", "the `story` whose lane gets it")
	cmd.Flags().StringVar(&opts.Reason, "reason", "", "a `text` that says why, for the record (required)")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if opts.Pull == "" || opts.Story == "" || opts.Reason == "" {
			return errors.New("say which pull request goes to which lane, and why: give --pr, --story and --reason")
		}
		done, err := steer.ReconcilePull(ctx, repo, id, opts)
		if err != nil {
			return err
		}
		a.receipt.Reconciled = &done
		printReconciled(a.stdout, done)
		fmt.Fprintf(a.stdout, "To carry on: %s\n", view.CommandsFor(ctx, repo, id).Resume())
		return nil
	})
}

func printReconciled(w io.Writer, done steer.Reconciled) {
	if !done.Changed {
		fmt.Fprintf(w, "%s of %s has #%d already.\n", done.ToStory, done.To, done.Number)
		return
	}
	fmt.Fprintf(w, "#%d, at %s, has passed from %s to %s of %s.\n", done.Number, done.Head.Short(), done.From, done.ToStory, done.To)
	switch {
	case done.Completes:
		fmt.Fprintf(w, "%s, which the sprint branch has. The lane is completed, and will be audited.\n", done.Merged)
	case done.Merged != "":
		fmt.Fprintf(w, "%s, which the sprint branch lacks. The lane starts from that work.\n", done.Merged)
	default:
		fmt.Fprintln(w, "The lane starts from that work, and pushes there once it has passed its reviewers.")
	}
}

func newWatcherState(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "watcher-state [sprint]",
		Short:   "Show what the pull-request loop last saw, and what it waits for",
		Long:    "Show what the pull-request loop last saw, and what it waits for. It does not ask GitHub.",
		Example: "  scrum watcher-state\n  scrum watcher-state 3 --json",
	}
	addJSONFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		watcher, err := inspect.ReadWatcher(ctx, repo, id)
		switch {
		case err != nil:
			return err
		case a.asJSON:
			return a.printJSON(watcher)
		case len(watcher.Pulls) == 0:
			fmt.Fprintf(a.stdout, "%s has no pull request to watch.\n", id)
		case watcher.Driven:
			fmt.Fprintf(a.stdout, "%s is running.\n", id)
		default:
			fmt.Fprintf(a.stdout, "%s is not running, so nothing watches now.\n", id)
		}
		for _, pull := range watcher.Pulls {
			printWatched(a.stdout, pull)
		}
		return nil
	})
}

func printWatched(w io.Writer, pull inspect.WatchedPull) {
	fmt.Fprintf(w, "\n%s, of %s\n", pull.URL, cmp.Or(string(pull.Story), "the sprint"))
	table := output.NewTable(w)
	defer table.Flush()
	fmt.Fprintf(table, "  Work:\t%s pushed, %s, %s still to answer\n", pull.Pushed.Short(), text.Count(pull.Rounds, "round"), text.Count(pull.Owed, "item"))
	if pull.Outcome != "" {
		fmt.Fprintf(table, "  Outcome:\t%s\n", pull.Outcome)
	}
	seen := pull.Seen
	if seen == nil {
		fmt.Fprint(table, "  Seen:\tnever, from this clone\n")
		return
	}
	fmt.Fprintf(table, "  Seen:\t%s: %s at %s, %s, %s\n", seen.At.Local().Format(time.DateTime), seen.State, seen.Head.Short(), seen.Mergeability, seen.Approval)
	for _, check := range seen.Checks {
		required := ""
		if check.Required {
			required = ", required"
		}
		fmt.Fprintf(table, "  Check:\t%s: %s%s\n", templates.Line(check.Name), check.State, required)
	}
	if seen.Awaited != "" {
		fmt.Fprintf(table, "  Waits for:\t%s\n", templates.Line(seen.Awaited))
	}
}
