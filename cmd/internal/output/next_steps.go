package output

import (
	"fmt"
	"io"

	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// printNextSteps says how to read, check, share and merge a closed sprint.
func printNextSteps(w io.Writer, state sprints.State) {
	branch, tag := shell.Quote(state.Branch), state.Tag().Name
	diff := fmt.Sprintf("git diff %s %s", state.DiffBase().Short(), branch)
	if state.Config.Record == config.RecordOnBranch {
		diff += fmt.Sprintf(" -- . ':!%s'", state.ID.Dir())
	}
	printUnproved(w, state)
	fmt.Fprintln(w)
	if !sprints.Unchanged(state) {
		fmt.Fprintf(w, "To read it:  %s\n", diff)
	}
	fmt.Fprintf(w, "The record:  scrum show %s\n", state.ID.Short())
	fmt.Fprintf(w, "To check it: scrum verify %s\n", tag)
	if !state.Delivery.On() {
		fmt.Fprintf(w, "To share it: git push %s %s %s\n", shell.Quote(state.Config.PR.Remote), branch, tag)
	} else if !state.Config.PR.PushTag {
		fmt.Fprintf(w, "To share the tag: git push %s %s\n", shell.Quote(state.Config.PR.Remote), tag)
	}
	switch pull := state.Pull(""); {
	case pull.Outcome != "":
		printPull(w, pull)
	case sprints.Unchanged(state):
		fmt.Fprintln(w, "It changed no file, so there is nothing to merge.")
	case state.BaseCheck.Outcome == sprints.BaseMerged, state.BaseCheck.Outcome == sprints.BaseBroken, len(state.BaseCheck.Conflicts) > 0:
	case state.BaseBranch != "":
		fmt.Fprintf(w, "To merge it: git merge %s   (on %s)\n", branch, state.BaseBranch)
	default:
		fmt.Fprintf(w, "To merge it: git merge %s\n", branch)
	}
	if state.Pull("").Outcome != sprints.PullMerged {
		printFurtherSteps(w, state)
	}
}

func printUnproved(w io.Writer, state sprints.State) {
	for _, story := range state.Stories.Delivered() {
		if len(story.TestsChangedBy) > 0 {
			fmt.Fprintf(w, "Note:   %s\n", sprints.DescribeUnproved(story.ID, story.Criteria, story.TestsChangedBy))
		}
	}
}

// printFurtherSteps says what is known about the merge, and how to change the sprint before it.
func printFurtherSteps(w io.Writer, state sprints.State) {
	if check := state.BaseCheck; check.Product == state.Product {
		fmt.Fprintf(w, "             %s\n", templates.Line(check.String()))
	}
	fmt.Fprintf(w, "\nTo change it: scrum revise %s \"<change>\"\n", state.ID.Short())
	if base := sprints.FollowedBranch(state); base != "" {
		fmt.Fprintf(w, "When %s moves: scrum update %s\n", base, state.ID.Short())
	}
}
