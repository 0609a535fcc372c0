package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// maxDetailLines bounds how much of a stop's detail is printed. `status --json` has it all.
const maxDetailLines = 60

// printStops explains the stop that ended a driver, and every other question that waits.
func printStops(w io.Writer, state sprints.State, stop sprints.Stop, c view.Commands) {
	if stop.Halts() {
		printStop(w, state, stop, c)
	}
	if state.Finished() {
		return
	}
	for _, question := range state.Questions() {
		printStop(w, state, question, c)
	}
	if stop.Cause.NeedsAnswer() || stop.Cause == sprints.CauseApproval {
		fmt.Fprintf(w, "\nThen: %s\n", c.Resume())
	}
	if planned := len(state.Stories); planned > 0 && state.Purpose == sprints.ForSprint {
		fmt.Fprintf(w, "\nSo far: %d of %s landed on %s; %s.\n", len(state.Delivered()), templates.Count(planned, "story"), state.Branch, spending(state))
	} else if state.ID != "" {
		fmt.Fprintf(w, "\nSo far: %s.\n", spending(state))
	}
}

func printStop(w io.Writer, state sprints.State, stop sprints.Stop, c view.Commands) {
	printQuestion(w, state, stop)
	printWays(w, state, c.Ways(state, stop))
}

func printWays(w io.Writer, state sprints.State, ways []view.Way) {
	if len(ways) == 0 {
		return
	}
	if state.Finished() {
		fmt.Fprintln(w, "\nTo tidy up:")
	} else {
		fmt.Fprintln(w, "\nThe way on:")
	}
	table := newTable(w)
	for _, way := range ways {
		fmt.Fprintf(table, "  %s\t# %s\n", way.Command, way.Effect)
	}
	_ = table.Flush()
}

func printQuestion(w io.Writer, state sprints.State, stop sprints.Stop) {
	who := cmp.Or(string(state.ID), "The sprint")
	if story := state.Story(stop.Story); story != nil {
		who = fmt.Sprintf("%s (%s)", story.ID, templates.Clip(story.Title, 60))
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
	fmt.Fprintf(w, "\n%s stopped: %s\n\n%s", who, cause, indent(strings.Join(lines, "\n")))
	if stop.Cause == sprints.CauseApproval {
		printAtStake(w, state)
	}
}
