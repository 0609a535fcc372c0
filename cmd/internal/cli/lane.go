package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// laneCommands are the subcommands of `scrum lane`, by their names as commands of their own.
var laneCommands = []struct {
	unitName string
	build    func(*app) *cobra.Command
}{
	{"plan-unit", newLaneAdd}, {"replan-unit", newLaneReplan}, {"cancel-unit", newLaneCancel}, {"recall-unit", newLaneRecall}, {"resolve-unit", newLaneResolve},
}

func newLane(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lane",
		Short: "Add, replan, cancel, recall or resolve a story's lane",
		Long: `Change a sprint's plan, also while it runs. Each change is recorded with its
reason, shown to the auditor, and written to plan.md.`,
		Example: `  scrum lane cancel US-2 --reason "the API has it already"
  scrum pause && scrum lane recall US-3 --reason "wrong approach"`,
	}
	var subcommands []*cobra.Command
	for _, sub := range laneCommands {
		subcommands = append(subcommands, sub.build(a))
	}
	return parent(cmd, subcommands...)
}

// unitCommands are the same under the names that other planners use, which the help leaves out.
func unitCommands(a *app) (commands []*cobra.Command) {
	for _, sub := range laneCommands {
		cmd := sub.build(a)
		cmd.Use, cmd.Hidden = sub.unitName+strings.TrimPrefix(cmd.Use, cmd.Name()), true
		commands = append(commands, cmd)
	}
	return commands
}

// laneChange is one of the ceremonies that change a lane.
type laneChange func(ctx context.Context, repo *gitops.Repository, id sprints.ID, story backlog.StoryID, reason string) (sprints.State, error)

var errNoReason = errors.New("every change to the plan is recorded with its reason: add --reason")

// onLane makes cmd take a story's id, as its last argument or as --story, and a reason.
func (a *app) onLane(cmd *cobra.Command, change laneChange) *cobra.Command {
	addSprintFlag(cmd, usualSprint)
	story, reason := storyFlag(cmd), requiredReasonFlag(cmd)
	cmd.Args = takes(0, 2, "name one story")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *story == "" && len(args) > 0 {
			*story, args = args[len(args)-1], args[:len(args)-1]
		}
		switch {
		case *story == "" || len(args) > 1:
			return fmt.Errorf("name one story, as in %s US-2", cmd.CommandPath())
		case strings.TrimSpace(*reason) == "":
			return errNoReason
		}
		return a.inSprint(cmd, args, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
			state, err := change(ctx, repo, id, backlog.StoryID(*story), *reason)
			return a.changed(ctx, repo, outcome{state, err})
		})
	}
	return cmd
}

// changed tells of the change to the plan that was just recorded.
func (a *app) changed(ctx context.Context, repo *gitops.Repository, end outcome) error {
	if end.err != nil {
		return end.err
	}
	state := end.state
	change := state.Changes[len(state.Changes)-1]
	a.receipt.Change = &change
	fmt.Fprintf(a.stdout, "Recorded for %s: %s.\n", state.ID, change)
	if story := state.Story(change.Story); story != nil && story.Dropped {
		printDropped(a.stdout, state)
	} else if change.Kind == sprints.ChangeRecalled || change.Kind == sprints.ChangeResolved {
		fmt.Fprintln(a.stdout, "What it had not landed is kept: `scrum salvage --list` shows it.")
	}
	return a.pointOnward(ctx, repo, state.ID)
}

func newLaneCancel(a *app) *cobra.Command {
	return a.onLane(&cobra.Command{
		Use:     "cancel [sprint] <story>",
		Short:   "Take out a lane that has not started, and those that depend on it",
		Example: `  scrum lane cancel US-2 --reason "the API has it already"`,
	}, steer.CancelLane)
}

func newLaneRecall(a *app) *cobra.Command {
	return a.onLane(&cobra.Command{
		Use:   "recall [sprint] <story>",
		Short: "Return a started lane to the plan, in a paused sprint",
		Long: `Return a started lane to the plan, where it can be replanned. Its work is kept on
a ref, whatever its agent still hands in is ignored, and it starts afresh.`,
		Example: `  scrum lane recall US-3 --reason "wrong approach"`,
	}, steer.RecallLane)
}

func newLaneResolve(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resolve [sprint] <story> --to completed|cancelled",
		Short: "End a started lane by your own decision, in a paused sprint",
		Long: `End a started lane by your own decision. Its unlanded work does not land. One that
you take for completed is audited like any other, and marked in the manifest.`,
		Example: `  scrum lane resolve US-3 --to completed --reason "it came with #41"`,
	}
	to := cmd.Flags().String("to", "", "the `state` in which it ends: completed or cancelled")
	return a.onLane(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID, story backlog.StoryID, reason string) (sprints.State, error) {
		if lane := sprints.LaneState(*to); lane == sprints.LaneCompleted || lane == sprints.LaneCancelled {
			return steer.ResolveLane(ctx, repo, id, story, lane, reason)
		}
		return sprints.State{}, errors.New("say how the lane ends: add --to completed or --to cancelled")
	})
}
