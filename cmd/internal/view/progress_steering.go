package view

import (
	"fmt"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// describeReplan tells of the user's changes to the plan, and of the relay.
func describeReplan(fact sprints.Fact, state sprints.State) (backlog.StoryID, string) {
	switch f := fact.(type) {
	case sprints.StoryAdded:
		if f.ByUser {
			return describeChange(state)
		}
	case sprints.StoryReplanned, sprints.StoryCancelled, sprints.StoryRecalled, sprints.StoryResolved, sprints.Rerouted, sprints.SpecRebound:
		return describeChange(state)
	case sprints.StoriesReleased:
		return "", "the user released " + text.List(f.Stories)
	case sprints.ReportFiled:
		return f.Story, "its report has landed"
	case sprints.MessageSent:
		m := state.Messages[len(state.Messages)-1]
		return m.Story, fmt.Sprintf("message %d, %s to %s: %s", m.ID, m.From, m.To, text.Clip(m.Body, 120))
	}
	return "", ""
}

func describeChange(state sprints.State) (backlog.StoryID, string) {
	change := state.Changes[len(state.Changes)-1]
	line := "the user " + change.String()
	if change.Reason != "" {
		line += ": " + text.Clip(change.Reason, 120)
	}
	return change.Story, line
}
