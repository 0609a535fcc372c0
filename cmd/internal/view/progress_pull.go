package view

import (
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/templates"
)

func describePull(fact sprints.Fact, state sprints.State) (backlog.StoryID, string) {
	var lines []string
	switch f := fact.(type) {
	case sprints.PullOpened:
		return f.Story, "pull request: " + f.URL
	case sprints.PullPushed:
		return f.Story, fmt.Sprintf("#%d is at %s", state.Pull(f.Story).Number, f.Head.Short())
	case sprints.StoryAdded:
		return f.Spec.ID, "new lane: " + f.Spec.Title
	case sprints.FeedbackSeen:
		for _, item := range f.Items {
			lines = append(lines, fmt.Sprintf("%s, a %s from %s: %s", item.ID, item.Kind, templates.Line(item.From), text.Clip(item.Text, 80)))
		}
		return f.Story, strings.Join(lines, "\n")
	case sprints.FeedbackTriaged:
		for _, triage := range f.Items {
			lines = append(lines, describeTriage(triage))
		}
		return f.Story, strings.Join(lines, "\n")
	case sprints.FeedbackSettled:
		return f.Story, f.Item + " is dealt with"
	case sprints.PullCleared:
		return f.Story, fmt.Sprintf("#%d is %s. %s", state.Pull(f.Story).Number, f.Outcome, f.Note)
	case sprints.PullRetired:
		return f.Story, f.Merged
	default:
		return "", ""
	}
}

func describeTriage(triage sprints.Triage) string {
	switch reason := text.Clip(triage.Text, 100); {
	case triage.Story != "":
		return fmt.Sprintf("%s goes to %s: %s", triage.Item, triage.Story, reason)
	case reason != "":
		return fmt.Sprintf("%s needs no change: %s", triage.Item, reason)
	default:
		return triage.Item + " needs no answer"
	}
}
