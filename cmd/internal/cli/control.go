package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/advance"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
)

func newPause(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "pause [sprint]",
		Short:   "Let the running jobs finish, and start nothing new",
		Example: `  scrum pause --reason "going offline"`,
	}
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if _, err := steer.Pause(ctx, repo, id, *reason); err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "%s starts nothing new, and its running jobs finish. To carry on: %s\n", id, view.CommandsFor(ctx, repo, id).Resume())
		return nil
	})
}

func newAbort(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "abort [sprint]",
		Short:   "End a sprint permanently, without a tag, and delete nothing",
		Example: `  scrum abort --reason "the goal changed"`,
	}
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		state, err := steer.Abort(ctx, repo, id, *reason)
		if err != nil {
			return err
		}
		printAborted(a.stdout, state)
		return nil
	})
}

func printAborted(w io.Writer, state sprints.State) {
	if state.Closed() {
		fmt.Fprintf(w, "The change was given up, and %s is closed again, as its tag %s has it.\n", state.ID, state.Tag().Name)
		return
	}
	fmt.Fprintf(w, "%s is aborted, and nothing was deleted. What landed is on %s.\n", state.ID, state.Branch)
	if tag := state.Tag().Name; tag != "" {
		fmt.Fprintf(w, "Its tag %s still holds, without what has landed since.\n", tag)
	}
	fmt.Fprintf(w, "`scrum salvage %s` puts its other work on branches, and `scrum cleanup` removes its worktrees.\n", state.ID.Short())
}

func newArchive(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "archive [sprint]",
		Short: "End a sprint: close it if it is audited, and abort it if not",
		Long: `End a sprint. One that has passed its audit gets its retro and its close tag, if
its gates pass; running this approves those last moves. Any other is aborted,
with no tag, and nothing is deleted.`,
		Example: `  scrum archive my-launch`,
	}
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		archive := func() (sprints.State, error) {
			return advance.Archive(ctx, repo, id, *reason, ceremonies.ResumeOptions{Watcher: a.watcher()})
		}
		state, err := archive()
		if err != nil || state.Closed() {
			return a.finish(ctx, repo, outcome{state, err}, driveOptions{drive: archive})
		}
		fmt.Fprintf(a.stdout, "%s had not passed its audit, so it gets no tag.\n", id)
		printAborted(a.stdout, state)
		return nil
	})
}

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
		a.receipt.Released = immutable.OrEmpty(released)
		if len(released) == 0 {
			fmt.Fprintf(a.stdout, "No other lane of %s is ready.\n", id)
		} else {
			fmt.Fprintf(a.stdout, "Released %s.\n", text.List(released))
		}
		return a.printResumeHint(ctx, repo, id)
	})
}
