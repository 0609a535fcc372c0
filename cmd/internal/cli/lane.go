package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

func laneCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newLaneAdd(a), newLaneReplan(a), newLaneCancel(a), newLaneRecall(a), newLaneResolve(a)}
}

func newLane(a *app) *cobra.Command {
	return parent(&cobra.Command{
		Use:   "lane",
		Short: "Add, change or end a story's lane, or take it over",
		Long: `Change a sprint's plan, also while it runs. Each change is recorded with its
reason, shown to the auditor, and written to plan.md.`,
		Example: `  scrum lane cancel US-2 --reason "the API has it already"
  scrum lane recall US-3 --reason "wrong approach"
  scrum lane take US-4`,
	}, append(laneCommands(a), newLaneTake(a), newLaneHandIn(a))...)
}

// unitCommands are the same under the names that other planners use, which the help leaves out:
// plan-unit, replan-unit, cancel-unit, recall-unit and resolve-unit.
func unitCommands(a *app) []*cobra.Command {
	commands := laneCommands(a)
	for _, cmd := range commands {
		verb := strings.Replace(cmd.Name(), "add", "plan", 1)
		cmd.Use = verb + "-unit" + strings.TrimPrefix(cmd.Use, cmd.Name())
		cmd.Hidden = true
	}
	return commands
}

// laneChange is one of the ceremonies that change a lane.
type laneChange func(ctx context.Context, repo *gitops.Repository, id sprints.ID, story backlog.StoryID, reason string) (sprints.State, error)

var errNoReason = errors.New("every change to the plan is recorded with its reason: add --reason")

// onLane makes cmd take a story's id, as its last argument or as --story, and a reason.
func (a *app) onLane(cmd *cobra.Command, change laneChange) *cobra.Command {
	addSprintFlag(cmd, defaultSprint)
	story, reason := storyFlag(cmd), requiredReasonFlag(cmd)
	cmd.Args = argCount(0, 2, "name one story")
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
			return a.printChange(ctx, repo, outcome{state, err})
		})
	}
	return cmd
}

// printChange reports the change to the plan that was just recorded.
func (a *app) printChange(ctx context.Context, repo *gitops.Repository, end outcome) error {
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
	if stop := state.Stops.Of(change.Story); stop != nil && stop.Cause == sprints.CauseRecalled {
		fmt.Fprintf(a.stdout, "%s waits for you, and the other lanes go on. Next steps:\n", change.Story)
		output.NextSteps(a.stdout, view.CommandsFor(ctx, repo, state.ID).NextSteps(state, *stop))
	}
	return a.printResumeHint(ctx, repo, state.ID)
}

func newLaneCancel(a *app) *cobra.Command {
	return a.onLane(&cobra.Command{
		Use:     "cancel [sprint] <story>",
		Short:   "Cancel a lane that has not started, and those that depend on it",
		Example: `  scrum lane cancel US-2 --reason "the API has it already"`,
	}, steer.CancelLane)
}

func newLaneRecall(a *app) *cobra.Command {
	return a.onLane(&cobra.Command{
		Use:   "recall [sprint] <story>",
		Short: "Return a started lane to the plan, and end its jobs",
		Long: `Return a started lane to the plan, where it can be replanned. Its jobs end at once,
and other lanes go on. It starts over when you replan it or resume, and its
implementer is shown the earlier work, which is kept on a ref.`,
		Example: `  scrum lane recall US-3 --reason "wrong approach"`,
	}, steer.RecallLane)
}

func newLaneResolve(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resolve [sprint] <story> --to completed|cancelled",
		Short: "End a started lane by your own decision, in a paused sprint",
		Long: `End a started lane by your own decision. Its unlanded work does not land. One that
you mark as completed is audited like any other, and marked in the manifest.`,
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

// draftFlags say what a lane is to deliver.
type draftFlags struct {
	backlog.Draft
	file      string
	dependsOn []string
	clear     bool
}

func (f *draftFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Title, "title", "", "the story's `title`")
	cmd.Flags().StringArrayVar(&f.Criteria, "criterion", nil, "`text` that must be true; repeat it for each criterion")
	cmd.Flags().StringVar(&f.file, "expected-output-file", "", "take the criteria from this `file` (- is stdin): its bullets, or else all of it")
	cmd.Flags().StringSliceVar(&f.dependsOn, "depends-on", nil, "the `stories` that have to land first")
	cmd.Flags().Func("kind", "the `kind` of story: feature, fix, refactor, docs, test or chore", func(text string) error {
		f.Kind = backlog.Kind(strings.ToLower(text))
		if !f.Kind.Known() {
			return errors.New("use feature, fix, refactor, docs, test or chore")
		}
		return nil
	})
	cmd.Flags().Func("output-kind", "what its `output` is: code, report-only or no-code", func(text string) error {
		output, err := backlog.ParseOutput(text)
		f.Output = &output
		return err
	})
}

func (a *app) draftOf(f draftFlags) (backlog.Draft, error) {
	draft := f.Draft
	if f.clear {
		draft.DependsOn = []backlog.StoryID{}
	}
	for _, id := range f.dependsOn {
		draft.DependsOn = append(draft.DependsOn, backlog.StoryID(strings.TrimSpace(id)))
	}
	if f.file == "" {
		return draft, nil
	}
	text, err := a.readText(f.file, sprints.MaxAnswer)
	if err != nil {
		return draft, fmt.Errorf("read the expected output: %w", err)
	}
	notes, criteria := backlog.Expectations(text)
	if len(criteria) == 0 {
		return draft, fmt.Errorf("%s is empty: say in it what must be true", f.file)
	}
	draft.Notes, draft.Criteria = notes, append(draft.Criteria, criteria...)
	return draft, nil
}

func newLaneAdd(a *app) *cobra.Command {
	var flags draftFlags
	cmd := &cobra.Command{
		Use:   "add [sprint]",
		Short: "Add a story to the sprint",
		Example: `  scrum lane add --title "Export as TSV" --criterion '"report --tsv" prints tabs' --depends-on US-1 --reason "support asks for it"
  scrum lane add --title "Why is the export slow?" --criterion "names the cause" --output-kind report-only --reason "before we tune it"`,
	}
	flags.add(cmd)
	cmd.Flags().StringVar((*string)(&flags.ID), "id", "", "the story's `id` (default: the next free one)")
	reason := requiredReasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, sprint sprints.ID) error {
		if strings.TrimSpace(*reason) == "" {
			return errNoReason
		}
		draft, err := a.draftOf(flags)
		if err != nil {
			return err
		}
		state, err := steer.AddLane(ctx, repo, sprint, draft, *reason)
		return a.printChange(ctx, repo, outcome{state, err})
	})
}

func newLaneReplan(a *app) *cobra.Command {
	var flags draftFlags
	cmd := &cobra.Command{
		Use:   "replan [sprint] <story>",
		Short: "Change a lane that has not started, or was recalled",
		Long: `Change a lane that has not started, or was recalled. What you leave out stays. New
criteria replace the old ones, and the story is designed again.`,
		Example: `  scrum lane replan US-3 --criterion "it streams the rows" --reason "the files are large"`,
	}
	flags.add(cmd)
	cmd.Flags().BoolVar(&flags.clear, "clear-dependencies", false, "let it depend on nothing")
	cmd.MarkFlagsMutuallyExclusive("depends-on", "clear-dependencies")
	return a.onLane(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID, story backlog.StoryID, reason string) (sprints.State, error) {
		flags.ID = story
		draft, err := a.draftOf(flags)
		if err != nil {
			return sprints.State{}, err
		}
		return steer.ReplanLane(ctx, repo, id, draft, reason)
	})
}
