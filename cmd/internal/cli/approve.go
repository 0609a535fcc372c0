package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

func newApprove(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [sprint]",
		Short: "Let a sprint cross the one boundary that it waits at",
		Long: `Let a sprint cross the boundary between two phases that it waits at, once. This
only records, and never overrides a gate: "scrum resume" then carries on.`,
		Example: `  scrum approve --reason "the designs are right"`,
	}
	reason := cmd.Flags().String("reason", "", "why, for the record")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		state, err := steer.Approve(ctx, repo, id, *reason)
		if err == nil {
			printMove(a.stdout, state, view.CommandsFor(ctx, repo, id))
		}
		return err
	})
}

func printMove(w io.Writer, state sprints.State, c view.Commands) {
	fmt.Fprintf(w, "%s %s.\nTo carry on: %s\n", state.ID, view.Move(state.Moves[len(state.Moves)-1].PhaseMoved), c.Resume())
}

// askApproval puts a boundary to the user at the terminal, and reports whether the sprint can go on.
func (a *app) askApproval(ctx context.Context, repo *gitops.Repository, state sprints.State, stop sprints.Stop) bool {
	defer a.screen.reserve()()
	if now, err := inspect.Status(ctx, repo, state.ID); err == nil && len(now.Moves) > len(state.Moves) {
		return true
	}
	printQuestion(a.stderr, state, stop)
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

// printAtStake shows what an approval would let happen, and what it rests on.
func printAtStake(w io.Writer, state sprints.State) {
	fmt.Fprintln(w)
	switch state.Next() {
	case sprints.PhasePlan, sprints.PhaseDesign, sprints.PhaseDo, sprints.PhaseIterate:
		printUnfinished(w, state)
	case sprints.PhaseQA:
		for _, story := range state.Delivered() {
			fmt.Fprintf(w, "  %s landed: %s\n", story.ID, templates.Line(story.Title))
		}
	default:
		fmt.Fprintf(w, "  The audit came to %s.\n", state.Audit().Verdict)
		for _, note := range state.Audit().Notes() {
			fmt.Fprintf(w, "  - %s\n", templates.Line(note))
		}
	}
	printReadings(w, state.ExitReadings(state.Next()))
	switch {
	case len(state.History) > 0:
		fmt.Fprintf(w, "\n  The work: git diff %s %s -- . ':!%s'\n", state.Base.Short(), state.Branch, state.ID.Folder())
	case state.Planning.Published:
		fmt.Fprintf(w, "\n  The designs: git diff %s %s\n", state.Base.Short(), state.Branch)
	}
}

func printUnfinished(w io.Writer, state sprints.State) {
	for _, story := range state.Stories {
		if !story.Unfinished() {
			continue
		}
		fmt.Fprintf(w, "  %s (%s): %s\n", story.ID, story.Kind, templates.Line(story.Title))
		if reopening := story.Reopening(); reopening != nil {
			fmt.Fprintf(w, "    %s\n", templates.Line(reopening.Headline()))
			continue
		}
		for _, criterion := range story.Criteria {
			fmt.Fprintf(w, "    %s: %s\n", criterion.ID, templates.Line(criterion.Text))
		}
		if story.Design != nil && len(story.Design.Files) > 0 {
			fmt.Fprintf(w, "    Files: %s\n", templates.Line(strings.Join(story.Design.Files, ", ")))
		}
	}
	if state.MayIterate() && state.Next() == sprints.PhaseIterate {
		printReadings(w, []sprints.Reading{state.Match()})
	}
	fmt.Fprintf(w, "\n  The whole sprint would take %s.\n", estimatedCost(state.EstimateCost()))
}
