package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

func newRevise(a *app) *cobra.Command {
	var opts ceremonies.ReopenOptions
	cmd := &cobra.Command{
		Use:   `revise [sprint] "<change>"`,
		Short: "Change a closed sprint, on the same branch",
		Long: `Add one story to a closed sprint, and take it through an implementer, a review
of that change alone and an audit, to a new close tag. The change outranks the
earlier criteria. It owes no failing test, and may change the tests that the
sprint added. The budget is the whole sprint's, with what it has spent so far.`,
		Example: `  scrum revise "call the flag --format"
  scrum revise 3 "drop the cache" --max-budget-usd 30`,
		Args: argCount(1, 2, "give the change as one argument, in quotes"),
	}
	addSprintFlag(cmd, "the latest that has closed")
	addReopenFlags(cmd, &opts)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		named, change := args[:len(args)-1], args[len(args)-1]
		if len(named) == 0 && (ownID.MatchString(change) || a.isSprint(cmd.Context(), change)) {
			return fmt.Errorf(`%s names a sprint: add what to change, as in scrum revise %[1]s "<change>"`, change)
		}
		return a.withName(cmd, named, func(ctx context.Context, repo *gitops.Repository, name string) error {
			id, passedOver, err := inspect.ChooseToRevise(ctx, repo, name)
			if err != nil {
				return err
			}
			a.noteChoice(id, passedOver, "the latest that has closed")
			opts.Watcher = a.watcher()
			state, err := ceremonies.Revise(ctx, repo, id, change, opts)
			return a.finish(ctx, repo, outcome{state, err}, driveOptions{once: opts.Once})
		})
	}
	return cmd
}

func newUpdate(a *app) *cobra.Command {
	var opts ceremonies.ReopenOptions
	cmd := &cobra.Command{
		Use:   "update [sprint]",
		Short: "Check a sprint against its base branch again",
		Long: `Run the checks on a sprint's merge with its base branch. If that is clean and
green, nothing changes. Otherwise a story merges the base in and fixes what broke.
A closed sprint then runs to a new close tag, and a stopped one waits for
"scrum resume". A base that is red by itself blocks nothing, and is named.`,
		Example: `  scrum update
  scrum update 3 --max-budget-usd 30`,
		Args: argCount(0, 1, "name one sprint at most"),
	}
	addReopenFlags(cmd, &opts)
	return a.onName(cmd, "the latest that has a base branch", func(ctx context.Context, repo *gitops.Repository, name string) error {
		id, passedOver, err := inspect.ChooseToUpdate(ctx, repo, name)
		if err != nil {
			return err
		}
		a.noteChoice(id, passedOver, "the latest")
		return a.update(ctx, repo, id, opts)
	})
}

func (a *app) update(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts ceremonies.ReopenOptions) error {
	opts.Watcher = a.watcher()
	state, result, err := ceremonies.Update(ctx, repo, id, opts)
	_, stopped := errors.AsType[*sprints.Stop](err)
	switch {
	case stopped, result == ceremonies.UpdateDriven, err == nil && state.Closed():
		return a.finish(ctx, repo, outcome{state, err}, driveOptions{once: opts.Once})
	case err != nil:
		return err
	case result == ceremonies.UpdateAsked:
		fmt.Fprintf(a.stdout, "%s is running, and checks its base as soon as no story has work.\n", id)
		return nil
	}
	fmt.Fprintln(a.stdout, templates.Line(state.BaseCheck.String()))
	for _, story := range state.Stories {
		if story.MergesBase != "" && story.Unfinished() {
			fmt.Fprintf(a.stdout, "%s is to bring the base in.\n", story.ID)
		}
	}
	return a.printResumeHint(ctx, repo, id)
}

func addReopenFlags(cmd *cobra.Command, opts *ceremonies.ReopenOptions) {
	addSettingFlags(cmd, &opts.Flags)
	cmd.Flags().BoolVar(&opts.Once, "once", false, "with a pull request, push to it and exit instead of waiting")
}

// noteChoice says which sprint a command picked, if it could have picked another.
func (a *app) noteChoice(id sprints.ID, passedOver []sprints.ID, why string) {
	a.receipt.about = id
	if len(passedOver) > 0 {
		a.note(fmt.Sprintf("This is about %s, %s. To use another sprint, name it.", id, why))
	}
}
