package cli

import (
	"fmt"
	"io"

	"github.com/scrum-cli/scrum/cmd/internal/demo"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/sprints"
)

const demoPullOpening = `This demo's agents are scripted: no model, no network, and they cost nothing.
GitHub is a fake on loopback, with a scripted CI, reviewer and stranger.
The rest is real: git, the checks, the pull request's loop and its API calls.

Project: a to-do list in sh, in %s
Command: scrum %q --pr --merge=squash

The sprint goes well, and then meets CI and a review. Watch for the lines that start with >>>.

`

// pullMoment tells what a fact of the demo's pull request means, if it is one to point out.
func pullMoment(fact sprints.Fact, state sprints.State) string {
	switch fact.(type) {
	case sprints.PullOpened:
		return "The audited branch is a pull request\n    CI fails on it, a reviewer requests changes, and a stranger tries to give orders."
	case sprints.FeedbackTriaged:
		return "The feedback is triaged\n    The request goes to its story, the red check to a new lane, and the question gets an answer."
	case sprints.PullPushed:
		if len(state.Pull("").Feedback) > 0 {
			return "The fixes are pushed\n    Both passed the whole lane and a new audit first. Now scrum replies, and asks for review again."
		}
	case sprints.PullCleared:
		return "Green, approved and merged\n    The merge was pinned to the head that CI and the reviewer saw."
	}
	return ""
}

func printDemoPullClosing(w io.Writer, state sprints.State, hub *demo.GitHub, folder string) {
	fmt.Fprintf(w, "The agents and GitHub were scripted, and the fake is gone now. On the pull request:\n\n%s", hub.Conversation())
	fmt.Fprintf(w, "\nTo look around:\n\n  cd %s\n  scrum verify %s\n", shell.Quote(folder), state.ID.Tag())
	fmt.Fprint(w, "\nThen, in a clone of your own: scrum \"<goal>\" --pr\n\n")
}
