package data

import (
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// Pull returns a story's pull request, or for "" the sprint's.
func (s Sprint) Pull(story string) Pull {
	pull := s.state.Pull(backlog.StoryID(story))
	return Pull{
		Untriaged: Each(pull.Untriaged(), func(p sprints.Point) FeedbackItem { return FeedbackItem{NewFeedback(p.Feedback)} }),
		Takeover:  Takeover{From: SprintID(pull.Takeover.From), Number: pull.Takeover.Number, Work: Hash(pull.Takeover.Work)},
	}
}

// Pull is a pull request.
type Pull struct {
	// Untriaged is the feedback that nothing has been decided on.
	Untriaged []FeedbackItem
	Takeover  Takeover
}

// FeedbackItem is one entry of a pull request's feedback.
type FeedbackItem struct {
	Feedback
}

// Feedback is a failed check, or something that a person said on a pull request.
type Feedback struct {
	// From is the author, or the check's name.
	ID, Kind, From, Text string
	// Path and Line are set for an inline comment.
	Path string
	Line int
}

// NewFeedback converts feedback.
func NewFeedback(f sprints.Feedback) Feedback {
	return Feedback{ID: f.ID, Kind: f.Kind.String(), From: f.From, Text: f.Text, Path: f.Path, Line: f.Line}
}

// Takeover is the pull request of an aborted sprint that a story was given. It is empty where there is none.
type Takeover struct {
	From   SprintID
	Number int
	// Work is one commit with all of its changes.
	Work Hash
}
