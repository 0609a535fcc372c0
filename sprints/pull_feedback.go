package sprints

import (
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Feedback is a failed check, or something that a person with write access
// said on a pull request.
type Feedback struct {
	// ID is what the triage agent calls it, as in "F3". Key is the same for as
	// long as GitHub shows the same thing.
	ID   string       `json:"id"`
	Key  string       `json:"key"`
	Kind FeedbackKind `json:"kind"`
	// From is the author, or the check's name.
	From string `json:"from"`
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	URL  string `json:"url,omitempty"`
	Text string `json:"text"`

	// Root and Thread say where on GitHub a reply to an inline comment goes.
	Root   int64  `json:"root,omitempty"`
	Thread string `json:"thread,omitempty"`
}

// FeedbackItem is a piece of feedback, and what has been done about it.
type FeedbackItem struct {
	Feedback
	Triage Triage
	// Round is the number of rounds that the fixing story had at triage.
	Round int
	// Settled means that it needs no further fix or reply.
	Settled bool
}

// FeedbackKind says where feedback comes from.
type FeedbackKind string

// The kinds of feedback.
const (
	FailedCheck      FeedbackKind = "failed-check"
	RequestedChanges FeedbackKind = "request-for-changes"
	Comment          FeedbackKind = "comment"
)

// String is the kind in words.
func (k FeedbackKind) String() string { return strings.ReplaceAll(string(k), "-", " ") }

// Triage is what is to be done about one piece of feedback.
type Triage struct {
	Item string `json:"item"`
	// Story has to fix it. With none, Text is the reply, and no Text means that none is needed.
	Story backlog.StoryID `json:"story,omitempty"`
	Text  string          `json:"text,omitempty"`
}

// Knows reports whether the feedback with that key has been recorded.
func (p Pull) Knows(key string) bool {
	return slices.ContainsFunc(p.Feedback, func(item FeedbackItem) bool { return item.Key == key })
}

// Untriaged lists the feedback that nothing has been decided on.
func (p Pull) Untriaged() []FeedbackItem {
	return immutable.Filter(p.Feedback, func(item FeedbackItem) bool { return item.Triage.Item == "" })
}

// Unsettled lists the triaged feedback whose author has not heard back.
func (p Pull) Unsettled() []FeedbackItem {
	return immutable.Filter(p.Feedback, func(item FeedbackItem) bool { return item.Triage.Item != "" && !item.Settled })
}

func (p *Pull) item(id string) (*FeedbackItem, error) {
	i := slices.IndexFunc(p.Feedback, func(item FeedbackItem) bool { return item.ID == id })
	if i < 0 {
		return nil, Refuse("#%d has no feedback %s", p.Number, id)
	}
	return &p.Feedback[i], nil
}

// FeedbackSeen records the feedback that the next triage is about.
type FeedbackSeen struct {
	Story backlog.StoryID `json:"story,omitempty"`
	Items []Feedback      `json:"items"`
}

func (f FeedbackSeen) validate(s *State) error {
	pull := s.Pull(f.Story)
	for i, item := range f.Items {
		repeated := slices.ContainsFunc(f.Items[:i], func(other Feedback) bool { return other.ID == item.ID || other.Key == item.Key })
		if _, err := pull.item(item.ID); err == nil || pull.Knows(item.Key) || repeated {
			return Refuse("feedback %s is already recorded", item.ID)
		}
	}
	return nil
}

func (f FeedbackSeen) apply(s *State, _ time.Time) error {
	s.Calls.Clear(calls.Assignee{Role: roles.Triager, Story: f.Story})
	return changePull(s, f.Story, func(pull *Pull) error {
		for _, item := range f.Items {
			pull.Feedback = append(pull.Feedback, FeedbackItem{Feedback: item})
		}
		return nil
	})
}

// FeedbackTriaged says what is to be done about each piece of feedback.
type FeedbackTriaged struct {
	Story backlog.StoryID `json:"story,omitempty"`
	Items []Triage        `json:"items"`
}

func (f FeedbackTriaged) apply(s *State, _ time.Time) error {
	s.Calls.Clear(calls.Assignee{Role: roles.Triager, Story: f.Story})
	return changePull(s, f.Story, func(pull *Pull) error {
		for _, triage := range f.Items {
			item, err := pull.item(triage.Item)
			if err != nil {
				return err
			}
			if story := s.Story(triage.Story); story != nil {
				item.Round = len(story.Rounds)
			} else if triage.Story != "" {
				return Refuse("%s has no story %s", s.ID, triage.Story)
			}
			item.Triage = triage
		}
		return nil
	})
}

// FeedbackSettled means that a piece of feedback needs no further fix or reply.
type FeedbackSettled struct {
	Story backlog.StoryID `json:"story,omitempty"`
	Item  string          `json:"item"`
}

func (f FeedbackSettled) apply(s *State, _ time.Time) error {
	return changePull(s, f.Story, func(pull *Pull) error {
		item, err := pull.item(f.Item)
		if err == nil {
			item.Settled = true
		}
		return err
	})
}
