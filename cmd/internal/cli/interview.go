package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/estimate"
)

// interview puts a stopped sprint's questions to the user at the terminal, and
// reports whether any was answered.
func (a *app) interview(ctx context.Context, repo *gitops.Repository, state sprints.State) (answered bool) {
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
		fmt.Fprintf(a.stderr, "  %-7s %s\n", choice, view.Effect(choice))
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
	fmt.Fprintf(a.stderr, "\n  Estimate: %s. Budget: %s.\n  Based on %s.\n\n", output.EstimatedCost(state, estimate), state.Budget().Cap(), output.Grounds(estimate))
	if !output.ShortOfDollars(state) {
		return budget
	}
	if !a.interactive {
		fmt.Fprintf(a.stderr, "  The sprint finishes the stories that the budget covers, and then stops.\n\n")
		return budget
	}
	for {
		typed := a.ask(ctx, fmt.Sprintf("Type a new budget (about $%.0f would do), \"stop\", or Enter to build what $%.2f covers: ", view.Ample(state), budget))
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

// askApproval puts a boundary to the user at the terminal, and reports whether the sprint can go on.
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
