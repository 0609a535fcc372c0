package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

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
