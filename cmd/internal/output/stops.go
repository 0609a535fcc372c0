package output

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/summary"
	"github.com/scrum-cli/scrum/templates"
)

// maxDetailLines bounds how much of a stop's detail is printed. `status --json` has it all.
const maxDetailLines = 60

// Stops explains the stop that ended a driver, and every other question that waits.
func Stops(w io.Writer, state sprints.State, stop sprints.Stop, c view.Commands) {
	if stop.Halts() {
		Stop(w, state, stop, c)
	}
	if state.Finished() {
		return
	}
	for _, question := range state.Questions() {
		Stop(w, state, question, c)
	}
	if stop.Cause.NeedsAnswer() || stop.Cause == sprints.CauseApproval {
		fmt.Fprintf(w, "\nThen: %s\n", c.Resume())
	}
	if planned := len(state.Stories); planned > 0 && state.IsSprint() {
		fmt.Fprintf(w, "\nSo far: %d of %s landed on %s; %s.\n", len(state.Stories.Delivered()), text.Count(planned, "story"), state.Branch, Spending(state))
	} else if state.ID != "" {
		fmt.Fprintf(w, "\nSo far: %s.\n", Spending(state))
	}
}

// Stop explains one stop, with its next steps.
func Stop(w io.Writer, state sprints.State, stop sprints.Stop, c view.Commands) {
	Question(w, state, stop)
	steps := c.NextSteps(state, stop)
	if len(steps) == 0 {
		return
	}
	if state.Finished() {
		fmt.Fprintln(w, "\nTo tidy up:")
	} else {
		fmt.Fprintln(w, "\nNext steps:")
	}
	NextSteps(w, steps)
}

// NextSteps lists commands, each with what it does.
func NextSteps(w io.Writer, steps []view.NextStep) {
	table := NewTable(w)
	for _, step := range steps {
		fmt.Fprintf(table, "  %s\t# %s\n", step.Command, step.Effect)
	}
	_ = table.Flush()
}

// Question says who is stopped and why.
func Question(w io.Writer, state sprints.State, stop sprints.Stop) {
	who := cmp.Or(string(state.ID), "The sprint")
	if story := state.Story(stop.Story); story != nil {
		who = fmt.Sprintf("%s (%s)", story.ID, text.Clip(story.Title, 60))
	}
	detail := cmp.Or(view.Prose(stop.Detail), "No reason was given.")
	lines := strings.Split(detail, "\n")
	if cut := len(lines) - maxDetailLines; cut > 0 {
		lines = slices.Replace(lines, maxDetailLines/2, maxDetailLines/2+cut, fmt.Sprintf("[%d lines left out]", cut))
	}
	cause := string(stop.Cause)
	if stop.Role != "" && !stop.AtGate() {
		cause += fmt.Sprintf(" (%s)", stop.Role)
	}
	fmt.Fprintf(w, "\n%s stopped: %s\n\n%s", who, cause, Indent(strings.Join(lines, "\n")))
	if stop.Cause == sprints.CauseApproval {
		printAtStake(w, state)
	}
	if view.AtBoundary(stop) {
		fmt.Fprint(w, "\n", Indent(view.Boundary(state, stop)))
	}
}

// printAtStake shows what an approval would let happen, and what it rests on.
func printAtStake(w io.Writer, state sprints.State) {
	fmt.Fprintln(w)
	switch state.NextPhase() {
	case phases.Plan, phases.Design, phases.Do, phases.Iterate:
		printUnfinished(w, state)
	case phases.QA:
		for _, story := range state.Stories.Delivered() {
			fmt.Fprintf(w, "  %s landed: %s\n", story.ID, templates.Line(story.Title))
		}
	default:
		fmt.Fprintf(w, "  The audit came to %s.\n", state.Audit().Verdict)
	}
	printSections(w, state.ID, summary.Of(state), "  ")
	switch {
	case len(state.History) > 0:
		fmt.Fprintf(w, "\n  The work: git diff %s %s\n", state.DiffBase().Short(), state.Branch)
	case state.Planning.Published:
		fmt.Fprintf(w, "\n  The designs: scrum show %s designs\n", state.ID.Short())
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
}
