package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/overview"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func newEdit(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit [sprint]",
		Short: "Edit the backlog of a sprint that has stopped",
		Long: `Edit the backlog in $VISUAL or $EDITOR, or replace it with a file. It is validated
and recorded. A story that changes is designed again; one whose lane has
started has to stay as it is.`,
		Example: `  scrum edit
  scrum edit --print >stories.md
  scrum edit --file stories.md`,
	}
	file := cmd.Flags().String("file", "", "take the backlog from this Markdown `file` (- is stdin)")
	show := cmd.Flags().Bool("print", false, "only print the backlog as it is")
	cmd.MarkFlagsMutuallyExclusive("file", "print")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		switch {
		case *show:
			state, err := inspect.State(ctx, repo, id)
			if err == nil {
				fmt.Fprintln(a.stdout, state.Backlog.Text)
			}
			return err
		case *file != "":
			return a.editFrom(ctx, repo, id, *file)
		default:
			return a.editInEditor(ctx, repo, id)
		}
	})
}

func (a *app) editFrom(ctx context.Context, repo *gitops.Repository, id sprints.ID, file string) error {
	content, err := a.readInput(file, backlog.MaxSize)
	if err != nil {
		return fmt.Errorf("read the backlog: %w", err)
	}
	state, changed, err := steer.Edit(ctx, repo, id, content)
	switch {
	case err != nil:
		return err
	case changed:
		fmt.Fprintf(a.stdout, "Recorded a backlog of %s for %s.\nTo carry on: %s\n", text.Count(len(state.Stories), "story"), id, view.CommandsFor(ctx, repo, id).Resume())
	default:
		fmt.Fprintf(a.stdout, "The backlog of %s is unchanged.\n", id)
	}
	return nil
}

// editInEditor keeps the user's file where it is refused, so that no edit is lost.
func (a *app) editInEditor(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	state, err := inspect.State(ctx, repo, id)
	if err == nil && state.Finished() {
		// The refusal comes before the user has written anything.
		_, err = state.After(sprints.BacklogEdited{})
	}
	if err != nil {
		return err
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" {
		return errors.New("no editor is set: set $EDITOR, or give the backlog with --file")
	}
	file, err := os.CreateTemp("", "scrum-backlog-*.md")
	if err != nil {
		return err
	}
	_, err = file.WriteString(state.Backlog.Text + "\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("write %s: %w", file.Name(), err)
	}
	// The editor takes the terminal's signals itself, as under git.
	run := exec.CommandContext(context.WithoutCancel(ctx), "sh", "-c", editor+` "$1"`, editor, file.Name())
	run.Stdin, run.Stdout, run.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err = run.Run(); err != nil {
		err = fmt.Errorf("the editor %q failed: %w", editor, err)
	} else {
		err = a.editFrom(ctx, repo, id, file.Name())
	}
	if err != nil {
		return fmt.Errorf("%w\nYour version is kept: fix it, and run scrum edit %s --file %s", err, id, file.Name())
	}
	return os.Remove(file.Name())
}

func newFeature(a *app) *cobra.Command {
	list := func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		state, err := inspect.State(ctx, repo, id)
		if err == nil {
			printFeatures(a.stdout, state)
		}
		return err
	}
	cmd := a.onSprint(&cobra.Command{
		Use:   "feature [sprint]",
		Short: "List, add and remove a sprint's features: named groups of stories",
		Example: `  scrum feature list my-launch
  scrum feature add auth --stories US-1,US-2
  scrum feature remove auth`,
	}, list)

	add := &cobra.Command{Use: "add [sprint] <feature>", Short: "Name a feature, or move stories into one", Example: "  scrum feature add auth --stories US-1,US-2"}
	stories := add.Flags().StringSlice("stories", nil, "its `stories`, separated by commas")
	cmd.AddCommand(
		a.onSprint(&cobra.Command{Use: "list [sprint]", Short: "List the features, and how far each has come", Example: "  scrum feature list"}, list),
		a.onFeature(add, func(ctx context.Context, repo *gitops.Repository, id sprints.ID, name string) (sprints.State, error) {
			var ids []backlog.StoryID
			for _, story := range *stories {
				ids = append(ids, backlog.StoryID(story))
			}
			return steer.AddFeature(ctx, repo, id, name, ids)
		}),
		a.onFeature(&cobra.Command{Use: "remove [sprint] <feature>", Short: "Remove a feature; its stories stay", Example: "  scrum feature remove auth"}, steer.RemoveFeature),
	)
	return cmd
}

// onFeature makes cmd take a feature's name, after an optional sprint.
func (a *app) onFeature(cmd *cobra.Command, change func(context.Context, *gitops.Repository, sprints.ID, string) (sprints.State, error)) *cobra.Command {
	addSprintFlag(cmd, defaultSprint)
	cmd.Args = argCount(1, 2, "name one feature")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.inSprint(cmd, args[:len(args)-1], func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
			state, err := change(ctx, repo, id, args[len(args)-1])
			if err == nil {
				printFeatures(a.stdout, state)
			}
			return err
		})
	}
	return cmd
}

func printFeatures(w io.Writer, state sprints.State) {
	features := overview.Features(state)
	if len(features) == 0 {
		fmt.Fprintf(w, "%s has no features: `scrum feature add <name>` names one.\n", state.ID)
		return
	}
	none := "none: `scrum edit` adds some"
	if len(state.Stories) == 0 {
		none = "for the product owner to write"
	}
	table := output.NewTable(w)
	fmt.Fprintln(table, "FEATURE\tLANDED\tS1\tSTORIES")
	for _, feature := range features {
		stories := cmp.Or(text.List(feature.Stories), none)
		fmt.Fprintf(table, "%s\t%d/%d\t%s\t%s\n", feature.Name, feature.Landed, len(feature.Stories), state.Gates().DataFlow(feature.Name).Shown(), stories)
	}
	_ = table.Flush()
}

type rebindReceipt struct {
	Old     string `json:"old"`
	New     string `json:"new"`
	Changed bool   `json:"changed"`
}

func newRebindSpec(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rebind-spec [sprint] --expected-revision <sha256>",
		Short: "Bind the sprint to a new version of its governing spec",
		Long: `Bind the sprint to its spec's file as it is now, or to another file, if the bound
revision is the one that you expect. An audit that had passed is run again.`,
		Example: `  scrum rebind-spec --expected-revision 9f86d081 --reason "limits were added"`,
	}
	path := cmd.Flags().String("spec", "", "the `file` (default: the one that is bound)")
	expected := cmd.Flags().String("expected-revision", "", "the bound `sha256`, or its first 8 digits or more; \"none\" if no spec is bound")
	reason := requiredReasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if *expected == "" {
			return errors.New("say which revision you mean to replace: add --expected-revision, as `scrum status` shows it")
		} else if strings.TrimSpace(*reason) == "" {
			return errNoReason
		}
		state, old, err := steer.RebindSpec(ctx, repo, id, *path, *expected, *reason)
		if err != nil {
			return err
		}
		a.receipt.Spec = &rebindReceipt{Old: cmp.Or(old.Revision, sprints.NoRevision), New: state.Binding.Revision, Changed: old != state.Binding}
		if old != state.Binding {
			return a.printChange(ctx, repo, outcome{state: state})
		}
		fmt.Fprintf(a.stdout, "%s is still at %s, so nothing changed.\n", old.Path, old.Revision)
		return nil
	})
}

func newReroute(a *app) *cobra.Command {
	var choice config.AgentChoice
	cmd := &cobra.Command{
		Use:     "reroute [sprint]",
		Aliases: []string{"reroute-participant"},
		Short:   "Give a role or a lane another agent, model or effort",
		Long: `Give a role or a lane another agent, model or effort, from its next call on. The
route is checked first. The auditor is replaced only while paused, with a reason.`,
		Example: `  scrum reroute --role critic --agent codex
  scrum reroute --story US-3 --model opus --effort high`,
	}
	role := cmd.Flags().String("role", "", "the `role` (default, for a lane: implementer)")
	story := cmd.Flags().String("story", "", "reroute only the lane of this `story`")
	cmd.Flags().StringVar(&choice.Agent, "agent", "", "the new `agent`")
	cmd.Flags().StringVar(&choice.Model, "model", "", "its `model`")
	cmd.Flags().StringVar(&choice.Effort, "effort", "", "its `effort`")
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if *role+*story == "" || choice == (config.AgentChoice{}) {
			return errors.New("say whom to reroute, with --role or --story, and where to, with --agent, --model or --effort")
		}
		assignee := calls.Assignee{Role: cmp.Or(roles.Role(*role), roles.Implementer), Story: backlog.StoryID(*story)}
		state, err := steer.Reroute(ctx, repo, id, assignee, choice, *reason)
		return a.printChange(ctx, repo, outcome{state, err})
	})
}
