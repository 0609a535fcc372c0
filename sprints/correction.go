package sprints

import (
	"cmp"
	"fmt"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// CorrectionKind says how a person stepped in: with a Choice, or in one of these ways.
type CorrectionKind string

// The ways to step in besides an answer.
const (
	ByCommit CorrectionKind = "commit"
	ByReview CorrectionKind = "review"
	ByAbort  CorrectionKind = "abort"
)

// Correction is a time that a person set the sprint right.
type Correction struct {
	Kind  CorrectionKind  `json:"kind"`
	Story backlog.StoryID `json:"story,omitempty"`
	// Cause and Question are those of the stop that an answer lifted.
	Cause    Cause  `json:"cause,omitempty"`
	Question string `json:"question,omitempty"`
	Text     string `json:"text,omitempty"`
}

func (t transition) corrections() []Correction {
	switch f := t.Fact.(type) {
	case Answered:
		stop := t.after.Decisions[len(t.after.Decisions)-1].Stop
		return []Correction{{Kind: CorrectionKind(f.Choice), Story: f.Story, Cause: stop.Cause, Question: text.Excerpt(stop.Detail), Text: text.Excerpt(f.Text)}}
	case Adopted:
		content := fmt.Sprintf("Commits up to %s were adopted from %s.", f.Work.Short(), cmp.Or(f.Origin, "the sprint branch"))
		return []Correction{{Kind: ByCommit, Text: text.Excerpt(content)}}
	case FeedbackSeen:
		var said []Correction
		for _, item := range f.Items {
			if item.Kind != FailedCheck {
				said = append(said, Correction{Kind: ByReview, Story: f.Story, Text: text.Excerpt(item.From + ": " + item.Text)})
			}
		}
		return said
	case Aborted:
		if t.Actor == User {
			return []Correction{{Kind: ByAbort, Text: text.Excerpt(f.Reason)}}
		}
	}
	return nil
}
