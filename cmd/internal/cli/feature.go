package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/overview"
)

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
	stories := add.Flags().StringSlice("stories", nil, "its `stories`, with commas between")
	cmd.AddCommand(
		a.onSprint(&cobra.Command{Use: "list [sprint]", Short: "List the features, and how far each has come", Example: "  scrum feature list"}, list),
		a.onFeature(add, func(ctx context.Context, repo *gitops.Repository, id sprints.ID, name string) (sprints.State, error) {
			var ids []backlog.StoryID
			for _, story := range *stories {
				ids = append(ids, backlog.StoryID(story))
			}
			return steer.AddFeature(ctx, repo, id, name, ids)
		}),
		a.onFeature(&cobra.Command{Use: "remove [sprint] <feature>", Short: "Dissolve a feature; its stories stay", Example: "  scrum feature remove auth"}, steer.RemoveFeature),
	)
	return cmd
}

// onFeature makes cmd take a feature's name, after an optional sprint.
func (a *app) onFeature(cmd *cobra.Command, change func(context.Context, *gitops.Repository, sprints.ID, string) (sprints.State, error)) *cobra.Command {
	addSprintFlag(cmd, usualSprint)
	cmd.Args = takes(1, 2, "name one feature")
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
	table := output.NewTable(w)
	fmt.Fprintln(table, "FEATURE\tLANDED\tS1\tSTORIES")
	for _, feature := range features {
		stories := text.List(feature.Stories)
		if stories == "" && len(state.Stories) == 0 {
			stories = "for the product owner to write"
		} else if stories == "" {
			stories = "none: `scrum edit` adds some"
		}
		fmt.Fprintf(table, "%s\t%d/%d\t%s\t%s\n", feature.Name, feature.Landed, len(feature.Stories), state.Gates().DataFlow(feature.Name).Shown(), stories)
	}
	_ = table.Flush()
}
