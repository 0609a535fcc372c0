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
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/estimate"
)

func newAnswer(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   `answer [sprint] [--story ID] [--retry|--accept|--drop] ["<text>"]`,
		Short: "Answer a sprint's question, or decide on a blocked story",
		Long: `Answer a sprint's question, or decide on a blocked story. The text reaches the
next prompt. This only records: a running sprint acts on it at once, and a
stopped one goes on with "scrum resume".`,
		Example: `  scrum answer "use semicolons"
  scrum answer --retry "the fixture is in testdata/old"
  scrum answer --story US-3 --drop`,
		Args:                  argCount(0, 3, "the answer is one argument, so put it in quotes"),
		DisableFlagsInUseLine: true,
	}
	addSprintFlag(cmd, defaultSprint)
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
	if len(args) > 0 && answer.Story == "" && !wholeAnswer && looksLikeStoryID(state, args[0]) {
		answer.Story, args = backlog.StoryID(args[0]), args[1:]
	}
	if len(args) > 1 {
		return answer, errors.New("the answer is one argument: put it in quotes")
	}
	answer.Text = strings.Join(args, "")
	return answer, nil
}

// looksLikeStoryID is also true for a mistyped id: one that differs from a story's only in its number, or in what comes before that.
func looksLikeStoryID(state sprints.State, word string) bool {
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
	return a.printResumeHint(ctx, repo, id)
}

func printDropped(w io.Writer, state sprints.State) {
	dropped := slices.DeleteFunc(state.Stories.IDs(), func(id backlog.StoryID) bool { return !state.Story(id).Dropped })
	fmt.Fprintf(w, "Dropped so far: %s.\n", text.List(dropped))
	if len(dropped) == len(state.Stories) && state.IsSprint() {
		fmt.Fprintln(w, "That is every story, so the sprint will end without a tag.")
	}
}

// printResumeHint names the command that carries on, unless a running driver will act on what was recorded.
func (a *app) printResumeHint(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	sprint, err := inspect.Status(ctx, repo, id)
	if err == nil && (!sprint.Driven || sprint.Halt != nil) {
		fmt.Fprintf(a.stdout, "To carry on: %s\n", view.CommandsFor(ctx, repo, id).Resume())
	}
	return err
}

// askQuestions asks a stopped sprint's questions at the terminal, and
// reports whether any was answered.
func (a *app) askQuestions(ctx context.Context, repo *gitops.Repository, state sprints.State) (answered bool) {
	// The board stays until an answer that is being written there is done.
	defer a.screen.reserve()()
	if now, err := inspect.State(ctx, repo, state.ID); err == nil && len(now.Decisions) > len(state.Decisions) {
		return true
	}
	for _, question := range state.Questions() {
		// Dropping one story can settle another's question.
		if ctx.Err() != nil || !question.Cause.NeedsAnswer() || !slices.Contains(state.Questions(), question) {
			continue
		}
		// The user needs the terminal for that work, and the summary has its next steps.
		if question.Cause == sprints.CauseTakenOver {
			continue
		}
		output.Question(a.stderr, state, question)
		answer, ok := a.askFor(ctx, question)
		if !ok {
			continue
		}
		after, err := steer.Answer(ctx, repo, state.ID, answer)
		if err != nil {
			fmt.Fprintf(a.stderr, "scrum: %v\n", err)
			continue
		}
		state, answered = after, true
	}
	return answered
}

func (a *app) askFor(ctx context.Context, question sprints.Stop) (answer sprints.Answered, ok bool) {
	answer.Story = question.Story
	choices := question.Choices()
	if choices[0] == sprints.Explain {
		answer.Choice, answer.Text = sprints.Explain, a.ask(ctx, "\nYour answer (Enter leaves it for later): ")
		return answer, answer.Text != ""
	}

	fmt.Fprintln(a.stderr)
	for _, choice := range choices {
		fmt.Fprintf(a.stderr, "  %-7s %s\n", choice, view.Effect(question, choice))
	}
	for answer.Choice == "" {
		typed := strings.ToLower(a.ask(ctx, "Which? (Enter leaves it for later) "))
		if typed == "" {
			return answer, false
		}
		if i := slices.IndexFunc(choices, func(c sprints.Choice) bool { return strings.HasPrefix(string(c), typed) }); i >= 0 {
			answer.Choice = choices[i]
		}
	}
	answer.Text = a.ask(ctx, "Anything to tell the agents? (optional) ")
	return answer, ctx.Err() == nil
}

// confirmBacklog shows the backlog with its estimate, and asks once if that is over the budget.
func (a *app) confirmBacklog(ctx context.Context, state sprints.State) (budgetUSD float64) {
	fmt.Fprintln(a.stderr)
	table := output.NewTable(a.stderr)
	for _, story := range state.Stories {
		fmt.Fprintf(table, "  %s\t%s\t%s, %s\n", story.ID, text.Clip(story.Title, 60), story.Kind, text.Count(len(story.Criteria), "criterion"))
	}
	_ = table.Flush()
	estimate, budget := estimate.Cost(state), state.Config.Budget.USD
	fmt.Fprintf(a.stderr, "\n  Estimate: %s. Budget: %s.\n  Based on %s.\n\n", view.EstimatedCost(state, estimate), state.Budget().Cap(), output.EstimateBasis(estimate))
	if !output.ShortOfDollars(state) {
		return budget
	}
	if !a.interactive {
		fmt.Fprintf(a.stderr, "  The sprint finishes the stories that the budget covers, and then stops.\n\n")
		return budget
	}
	for {
		typed := a.ask(ctx, fmt.Sprintf("Type a new budget (about $%.0f would do), \"stop\", or Enter to build what $%.2f covers: ", view.SuggestedBudget(state), budget))
		usd, err := parseDollars(typed)
		switch {
		case typed == "":
			return budget
		case strings.EqualFold(typed, "stop"), strings.EqualFold(typed, "s"):
			return 0
		case err == nil:
			return usd
		}
	}
}

// askApproval asks for approval of a phase change at the terminal, and reports whether the sprint can go on.
func (a *app) askApproval(ctx context.Context, repo *gitops.Repository, state sprints.State, stop sprints.Stop) bool {
	defer a.screen.reserve()()
	if now, err := inspect.State(ctx, repo, state.ID); err == nil && len(now.Moves) > len(state.Moves) {
		return true
	}
	output.Question(a.stderr, state, stop)
	for ctx.Err() == nil {
		var err error
		switch strings.ToLower(a.ask(ctx, "\nApprove (y), edit the backlog (e), or Enter to leave it for later: ")) {
		case "y", "yes":
			_, err = steer.Approve(ctx, repo, state.ID, "")
		case "e", "edit":
			err = a.editInEditor(ctx, repo, state.ID)
		default:
			return false
		}
		if err == nil {
			return true
		}
		fmt.Fprintf(a.stderr, "scrum: %v\n", err)
	}
	return false
}
