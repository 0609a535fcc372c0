package cli

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

func newLaneTake(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "take [sprint] <story>",
		Short: "Take a story over, with its work on a branch of yours",
		Long: `End a story's jobs, and put its work, uncommitted files too, on a new branch. The
story waits for you, and other lanes go on. Your checkout is not touched.`,
		Example: `  scrum lane take US-2
  scrum lane take US-2 --branch export-by-hand`,
		Args: argCount(0, 2, "name one story"),
	}
	addSprintFlag(cmd, defaultSprint)
	story := storyFlag(cmd)
	branch := cmd.Flags().String("branch", "", "the `name` of the new branch (default: take-<sprint>-<story>)")
	reason := cmd.Flags().String("reason", "", "a `text` that says why, for the record")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *story == "" && len(args) > 0 {
			*story, args = args[len(args)-1], args[:len(args)-1]
		}
		if *story == "" || len(args) > 1 {
			return fmt.Errorf("name one story, as in %s US-2", cmd.CommandPath())
		}
		return a.inSprint(cmd, args, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
			state, taken, err := steer.TakeLane(ctx, repo, id, backlog.StoryID(*story), *branch, *reason)
			if err != nil {
				return err
			}
			a.receipt.Taken = &taken
			printTaken(a.stdout, state, taken, view.CommandsFor(ctx, repo, id))
			return nil
		})
	}
	return cmd
}

func printTaken(w io.Writer, state sprints.State, taken steer.Taken, c view.Commands) {
	story := state.Story(taken.Story)
	fmt.Fprintf(w, "%s is yours, on the branch %s at %s.\n", story.ID, taken.Branch, taken.Commit.Short())
	if !taken.Created {
		fmt.Fprintln(w, "You had that branch already, and it stays as it is.")
	}
	if taken.Uncommitted {
		fmt.Fprintln(w, "Its last commit holds what the agent had not committed: `git reset HEAD~` there uncommits it.")
	}
	if awaited := state.Awaited(story); len(awaited) > 0 {
		fmt.Fprintf(w, "It is judged only after %s. Run `git merge %s` once that work has landed.\n", text.List(awaited), shell.Quote(state.Branch))
	}
	fmt.Fprintln(w, "\nNext steps:")
	output.NextSteps(w, c.NextSteps(state, sprints.Stop{Cause: sprints.CauseTakenOver, Story: story.ID}))
	if len(taken.Conversation) > 0 {
		fmt.Fprintf(w, "\nTo open the implementer's conversation, run this in your checkout of the branch:\n  %s\n", view.Visible(commandLine(taken.Conversation)))
		fmt.Fprintln(w, "The paths in it are those of the sprint's worktree, which other jobs reuse: keep the agent out of it.")
	}
}

var longFlag = regexp.MustCompile(`^--[a-z-]+$`)

// commandLine writes a command for a shell, with its flags as a person types them.
func commandLine(argv []string) string {
	words := immutable.Map(argv, func(word string) string {
		if longFlag.MatchString(word) {
			return word
		}
		return shell.Quote(word)
	})
	return strings.Join(words, " ")
}

func newLaneHandIn(a *app) *cobra.Command {
	var opts steer.HandInOptions
	cmd := &cobra.Command{
		Use:   "hand-in [sprint] <story> [rev]",
		Short: "Hand in your commit for a story that you took over",
		Long: `Hand in the branch that a story was taken to, or another revision. It passes the
checks, the proof and the review like an implementer's work. If it goes back, it
comes back to you.`,
		Example: `  scrum lane hand-in US-2
  scrum lane hand-in US-2 HEAD --declare tests/export_test.go --note "the old test fixed the wrong order"`,
		Args: argCount(0, 3, "name one story, and one revision at most"),
	}
	addSprintFlag(cmd, defaultSprint)
	story := storyFlag(cmd)
	cmd.Flags().StringVar(&opts.Note, "note", "", "a `text` for the reviewers")
	cmd.Flags().StringArrayVar(&opts.Declared, "declare", nil, "an existing test or check script that you changed on purpose; repeat it for each `file`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sprint, args := a.leadingSprint(cmd.Context(), args, *story != "")
		if *story != "" {
			args = slices.Insert(args, 0, *story)
		}
		if len(args) == 0 || len(args) > 2 {
			return fmt.Errorf("name one story, and one revision at most, as in %s US-2 HEAD", cmd.CommandPath())
		}
		opts.Story = backlog.StoryID(args[0])
		if len(args) == 2 {
			opts.Revision = args[1]
		}
		return a.inSprint(cmd, sprint, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
			return a.handIn(ctx, repo, id, opts)
		})
	}
	return cmd
}

// leadingSprint splits off a first argument that names a sprint, unless it has to be the story.
func (a *app) leadingSprint(ctx context.Context, args []string, hasStory bool) (sprint, rest []string) {
	if len(args) == 3 || (len(args) == 2 || len(args) == 1 && hasStory) && a.isSprint(ctx, args[0]) {
		return args[:1:1], args[1:]
	}
	return nil, args
}

func (a *app) handIn(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts steer.HandInOptions) error {
	state, err := steer.HandIn(ctx, repo, id, opts)
	if err != nil {
		return err
	}
	story := state.Story(sprints.CanonicalID(state, opts.Story))
	// This is only a warning, so a checkout that cannot be read is left out.
	if head, _ := repo.Resolve(ctx, "HEAD"); head == story.UserWork.Commit {
		if dirty, _ := repo.Dirty(ctx); dirty {
			a.note("Your checkout has uncommitted changes, which are not handed in. To add them, commit and hand in again.")
		}
	}
	if awaited := state.Awaited(story); len(awaited) > 0 {
		a.note(fmt.Sprintf("%s is judged only after %s.", story.ID, text.List(awaited)))
	}
	return a.printChange(ctx, repo, outcome{state, nil})
}
