package stats

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// CarriedKind says why work is left over.
type CarriedKind string

// The kinds of carried work.
const (
	CarriedDropped    CarriedKind = "dropped"
	CarriedUnfinished CarriedKind = "unfinished"
	// CarriedFinding is a critic's finding that was too slight to send its story back.
	CarriedFinding CarriedKind = "finding"
	// CarriedFollowUp is what the auditor leaves for a later sprint.
	CarriedFollowUp CarriedKind = "follow-up"
)

// Carried is work that the sprint leaves for a later one.
type Carried struct {
	// ID is what a later backlog, or the user, names it by.
	ID       string            `json:"id,omitempty"`
	Kind     CarriedKind       `json:"kind"`
	Story    backlog.StoryID   `json:"story"`
	Severity verdicts.Severity `json:"severity,omitempty"`
	Text     string            `json:"text"`
}

func (c Carried) String() string {
	switch {
	case c.Kind == CarriedFinding:
		return fmt.Sprintf("%s, %s finding: %s", c.Story, c.Severity, c.Text)
	case c.Story == "":
		return fmt.Sprintf("%s: %s", c.Kind, c.Text)
	default:
		return fmt.Sprintf("%s, %s: %s", c.Story, c.Kind, c.Text)
	}
}

// CarriedWork lists what a sprint leaves for a later one, if it ends now.
func CarriedWork(s sprints.State) []Carried {
	var stories, findings []Carried
	for _, story := range s.Stories {
		switch {
		case story.Dropped:
			stories = append(stories, Carried{Kind: CarriedDropped, Story: story.ID, Text: text.Excerpt(story.Title)})
		case s.Stops.Of(story.ID) != nil:
			stories = append(stories, Carried{Kind: CarriedUnfinished, Story: story.ID, Text: text.Excerpt(fmt.Sprintf("%s (%s)", story.Title, s.Stops.Of(story.ID).Cause))})
		case story.Unfinished():
			stories = append(stories, Carried{Kind: CarriedUnfinished, Story: story.ID, Text: text.Excerpt(story.Title)})
		default:
			findings = append(findings, openFindings(story)...)
		}
	}
	for _, followUp := range s.Audit().FollowUps {
		stories = append(stories, Carried{Kind: CarriedFollowUp, Text: text.Excerpt(followUp)})
	}
	work := slices.Concat(stories, findings)
	for i, item := range work {
		work[i].ID = itemID(s.ID, item)
	}
	return work
}

func openFindings(s *sprints.Story) []Carried {
	var open []Carried
	for _, round := range s.Landings() {
		for _, finding := range round.Findings() {
			carried := Carried{Kind: CarriedFinding, Story: s.ID, Severity: finding.Severity, Text: text.Excerpt(finding.Text)}
			if !slices.Contains(open, carried) {
				open = append(open, carried)
			}
		}
	}
	return open
}
