package stats

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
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
	// CarriedFinding is a reviewer's finding that was too slight to send its story back.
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
	fixed := FixedByRevision(s)
	return slices.DeleteFunc(allCarried(s), func(item Carried) bool { return slices.Contains(fixed, item.ID) })
}

// FixedByRevision lists the ids of carried work that the sprint's delivered revisions name.
func FixedByRevision(s sprints.State) (ids []string) {
	for _, story := range s.Stories.Delivered() {
		if story.Revision {
			ids = append(ids, idsIn(story.Text)...)
		}
	}
	return ids
}

// Named describes the carried work that a text names by its id, the sprint's own or an earlier one's.
func Named(s sprints.State, text string) []string {
	items := slices.Concat(Report{Sprint: s.ID, Carried: CarriedWork(s)}.OwnItems(), s.Handover.Open)
	named := idsIn(text)
	items = slices.DeleteFunc(items, func(item sprints.OpenItem) bool { return !slices.Contains(named, item.ID) })
	return immutable.Map(items, func(item sprints.OpenItem) string { return item.ID + ": " + item.Text })
}

// FindingID is the id under which a story's finding is carried.
func FindingID(sprint sprints.ID, story backlog.StoryID, finding verdicts.Finding) string {
	return itemID(sprint, carriedFinding(story, finding))
}

func carriedFinding(story backlog.StoryID, finding verdicts.Finding) Carried {
	return Carried{Kind: CarriedFinding, Story: story, Severity: finding.Severity, Text: text.Excerpt(finding.Text)}
}

func allCarried(s sprints.State) []Carried {
	var stories, findings []Carried
	for _, story := range s.Stories {
		switch {
		case story.Dropped && story.Amends():
			// The user no longer wants the revision, and the next update brings the base in.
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
			carried := carriedFinding(s.ID, finding)
			if !slices.Contains(open, carried) {
				open = append(open, carried)
			}
		}
	}
	return open
}
