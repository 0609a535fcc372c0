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
		if f.Kind = backlog.Kind(strings.ToLower(text)); !f.Kind.Known() {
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
	id := cmd.Flags().String("id", "", "the story's `id` (default: the next free one)")
	reason := requiredReasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, sprint sprints.ID) error {
		if strings.TrimSpace(*reason) == "" {
			return errNoReason
		}
		flags.ID = backlog.StoryID(*id)
		draft, err := a.draftOf(flags)
		if err != nil {
			return err
		}
		state, err := steer.AddLane(ctx, repo, sprint, draft, *reason)
		return a.changed(ctx, repo, outcome{state, err})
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
