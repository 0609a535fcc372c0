package output

import (
	"fmt"
	"io"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// printNextSteps says how to read, check, share, merge and change a closed sprint.
func printNextSteps(w io.Writer, state sprints.State, branches inspect.Branches) {
	// Where the branch is gone, or has moved on, only the commit's id names the audited work.
	work, tag := shell.Quote(state.Branch), state.Tag().Name
	if branches.Own != state.Tip {
		work = state.Tip.Short()
	}
	printCaveats(w, state, branches)
	fmt.Fprintln(w)
	if !sprints.Unchanged(state) {
		fmt.Fprintf(w, "To read it:  %s\n", diffCommand(state, work))
	}
	fmt.Fprintf(w, "The record:  scrum show %s\n", state.ID.Short())
	fmt.Fprintf(w, "To check it: scrum verify %s\n", tag)
	switch remote := shell.Quote(state.Config.PR.Remote); {
	case !state.Delivery.On() && branches.Own == state.Tip:
		fmt.Fprintf(w, "To share it: git push %s %s %s\n", remote, work, tag)
	case !state.Delivery.On() || !state.Config.PR.PushTag:
		fmt.Fprintf(w, "To share the tag: git push %s %s\n", remote, tag)
	}
	printMerge(w, state, work, branches.Base)
	if state.Pull("").Outcome == sprints.PullMerged {
		return
	}
	fmt.Fprintf(w, "\nTo change it: scrum revise %s \"<change>\"\n", state.ID.Short())
	if base := sprints.FollowedBranch(state); base != "" {
		fmt.Fprintf(w, "When %s moves: scrum update %s\n", base, state.ID.Short())
	}
}

func diffCommand(state sprints.State, work string) string {
	command := fmt.Sprintf("git diff %s %s", state.DiffBase().Short(), work)
	if state.Config.Record == config.RecordOnBranch {
		command += fmt.Sprintf(" -- . ':!%s'", state.ID.Dir())
	}
	return command
}

func printCaveats(w io.Writer, state sprints.State, branches inspect.Branches) {
	for _, story := range state.Stories.Delivered() {
		if len(story.TestsChangedBy) > 0 {
			fmt.Fprintf(w, "Note:   %s\n", sprints.DescribeUnproved(story.ID, story.Criteria, story.TestsChangedBy))
		}
	}
	if branches.Own != "" && branches.Own != state.Tip {
		fmt.Fprintf(w, "Note:   The branch has moved to %s, which the sprint has not checked. All of this is about %s.\n", branches.Own.Short(), state.Tip.Short())
	}
}

// printMerge gives the command that merges the work, unless that is known to go wrong or has to be checked again.
func printMerge(w io.Writer, state sprints.State, work string, base sprints.Hash) {
	check, known := state.BaseCheck, ""
	if check.Product == state.Product {
		known = templates.Line(check.String())
	}
	switch pull := state.Pull(""); {
	case pull.Outcome != "":
		printPull(w, pull)
		return
	case sprints.Unchanged(state):
		fmt.Fprintln(w, "It changed no file, so there is nothing to merge.")
		return
	case check.Outcome != sprints.BaseMerged && check.Commit != "" && base != "" && base != check.Commit && base != state.Tip && !state.Delivery.On():
		fmt.Fprintf(w, "%s has moved since the merge with it was checked. Before you merge: scrum update %s\n", state.BaseBranch, state.ID.Short())
		return
	case check.Outcome == sprints.BaseMerged, check.Outcome == sprints.BaseBroken, len(check.Conflicts) > 0:
		fmt.Fprintln(w, known)
		return
	case state.BaseBranch != "":
		fmt.Fprintf(w, "To merge it: git merge %s   (on %s)\n", work, state.BaseBranch)
	default:
		fmt.Fprintf(w, "To merge it: git merge %s\n", work)
	}
	if known != "" {
		fmt.Fprintf(w, "             %s\n", known)
	}
}
