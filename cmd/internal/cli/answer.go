package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

func newAnswer(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   `answer [sprint] [--story ID] [--retry|--accept|--drop] ["<text>"]`,
		Short: "Answer a sprint's question, or decide on a blocked story",
		Long: `Answer a sprint's question, or decide on a blocked story. The text reaches the
next prompt. This only records: a running sprint takes it up at once, and a
stopped one goes on with "scrum resume".`,
		Example: `  scrum answer "use semicolons"
  scrum answer --retry "the fixture is in testdata/old"
  scrum answer --story US-3 --drop`,
		Args:                  takes(0, 3, "the answer is one argument, so put it in quotes"),
		DisableFlagsInUseLine: true,
	}
	addSprintFlag(cmd, usualSprint)
	story := cmd.Flags().String("story", "", "the `story` (default: the only one that waits)")
	chosen := map[sprints.Choice]*bool{
		sprints.Retry:  cmd.Flags().Bool("retry", false, "grant a fresh set of attempts"),
		sprints.Accept: cmd.Flags().Bool("accept", false, "settle an escalated panel or a high-risk design; the auditor is told"),
		sprints.Drop:   cmd.Flags().Bool("drop", false, "cancel the story and what depends on it, reverting what has landed"),
	}

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		answer := sprints.Answered{Story: backlog.StoryID(*story), Choice: sprints.Explain}
		for choice, given := range chosen {
			if *given && answer.Choice != sprints.Explain {
				return errors.New("give only one of --retry, --accept and --drop")
			}
			if *given {
				answer.Choice = choice
			}
		}
		var sprint []string
		if len(args) > 0 && a.namesSprint(cmd.Context(), args[0], len(args) == 1 && answer.Choice == sprints.Explain) {
			sprint, args = args[:1], args[1:]
		}
		if len(args) == 0 && answer.Choice == sprints.Explain {
			return errors.New("the answer is missing: give a text in quotes, or --retry, --accept or --drop")
		}
		return a.inSprint(cmd, sprint, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
			state, err := inspect.State(ctx, repo, id)
			if err != nil {
				return err
			}
			if answer, err = withArguments(answer, args, state); err != nil {
				return err
			}
			return a.answer(ctx, repo, id, answer)
		})
	}
	return cmd
}

// withArguments gives an answer its text. A story's id before that is the story, as
// it is for other commands: taken for text, it would have another story dropped.
func withArguments(answer sprints.Answered, args []string, state sprints.State) (sprints.Answered, error) {
	wholeAnswer := len(args) == 1 && answer.Choice == sprints.Explain
	if len(args) > 0 && answer.Story == "" && !wholeAnswer && likeStoryOf(state, args[0]) {
		answer.Story, args = backlog.StoryID(args[0]), args[1:]
	}
	if len(args) > 1 {
		return answer, errors.New("the answer is one argument: put it in quotes")
	}
	answer.Text = strings.Join(args, "")
	return answer, nil
}

// likeStoryOf also holds for a mistyped id: one that differs from a story's only in its number, or in what comes before that.
func likeStoryOf(state sprints.State, word string) bool {
	stem := func(id string) string { return strings.ToLower(strings.TrimRight(id, "0123456789-_.# ")) }
	return slices.ContainsFunc(state.Stories.IDs(), func(id backlog.StoryID) bool { return stem(string(id)) == stem(word) && word != "" })
}

// ownID matches the ids that scrum itself gives.
var ownID = regexp.MustCompile(`^(sprint-\d+|pr-\d+(-review)?(-\d+)?)$`)

// namesSprint tells an id from an answer. A number or a word that is the whole
// answer is text: it is how one picks from a list.
func (a *app) namesSprint(ctx context.Context, arg string, wholeAnswer bool) bool {
	if ownID.MatchString(arg) || wholeAnswer {
		return ownID.MatchString(arg)
	}
	return ownID.MatchString(string(sprints.ParseID(arg))) || a.isSprint(ctx, arg)
}

func (a *app) answer(ctx context.Context, repo *gitops.Repository, id sprints.ID, answer sprints.Answered) error {
	state, err := steer.Answer(ctx, repo, id, answer)
	if err != nil {
		return err
	}
	if story := state.Decisions[len(state.Decisions)-1].Story; story != "" {
		fmt.Fprintf(a.stdout, "Recorded for %s in %s.\n", story, id)
	} else {
		fmt.Fprintf(a.stdout, "Recorded for %s.\n", id)
	}
	if answer.Choice == sprints.Drop {
		printDropped(a.stdout, state)
	}
	return a.pointOnward(ctx, repo, id)
}

func printDropped(w io.Writer, state sprints.State) {
	var dropped []backlog.StoryID
	for _, story := range state.Stories {
		if story.Dropped {
			dropped = append(dropped, story.ID)
		}
	}
	fmt.Fprintf(w, "Dropped so far: %s.\n", text.List(dropped))
	if len(dropped) == len(state.Stories) && state.Purpose == sprints.ForSprint {
		fmt.Fprintln(w, "That is every story, so the sprint will end without a tag.")
	}
}

// pointOnward names the command that carries on, unless a driver takes up what was recorded.
func (a *app) pointOnward(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	sprint, err := inspect.Status(ctx, repo, id)
	if err == nil && (!sprint.Driven || sprint.State.Stops.Halt() != nil) {
		fmt.Fprintf(a.stdout, "To carry on: %s\n", view.CommandsFor(ctx, repo, id).Resume())
	}
	return err
}
