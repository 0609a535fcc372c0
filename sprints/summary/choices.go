package summary

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

func assumptions(s sprints.State) []string {
	return choices(s, func(c backlog.Choices) []string { return c.Assumptions })
}

func names(s sprints.State) []string {
	return choices(s, func(c backlog.Choices) []string { return c.Names })
}

// choices lists one kind of them, each once. An implementer's start with its story.
func choices(s sprints.State, kind func(backlog.Choices) []string) []string {
	all := slices.Clone(kind(s.Backlog.Choices))
	seen := slices.Clone(all)
	for _, story := range s.Stories.Delivered() {
		for _, choice := range landedChoices(story, kind) {
			if !slices.Contains(seen, choice) {
				seen = append(seen, choice)
				all = append(all, fmt.Sprintf("%s: %s", story.ID, choice))
			}
		}
	}
	return all
}

// landedChoices takes, for each landing, the latest report that lists any. An
// implementer who is sent back may answer only what came back.
func landedChoices(story *sprints.Story, kind func(backlog.Choices) []string) []string {
	var landed, latest []string
	for _, round := range story.Rounds {
		if round.Claim != nil && len(kind(round.Claim.Choices)) > 0 {
			latest = kind(round.Claim.Choices)
		}
		switch {
		case round.Landing != "" && !round.Removal:
			landed = append(landed, latest...)
			latest = nil
		case round.Recalled:
			latest = nil
		}
	}
	return landed
}
