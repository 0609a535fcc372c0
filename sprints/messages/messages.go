// Package messages defines what the user and the agents send each other.
package messages

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// ID numbers a sprint's messages from 1.
type ID int

// Party sends and receives messages: a Role, or the user.
type Party string

// The parties that are not roles. The program only ever asks the user.
const (
	TheUser    Party = "user"
	TheProgram Party = "scrum"
)

// Intent says what a message is for.
type Intent string

// The intents.
const (
	IntentQuestion    Intent = "question"
	IntentBlocker     Intent = "blocker"
	IntentDecision    Intent = "decision"
	IntentInformation Intent = "information"
)

// Draft is a message as its sender writes it.
type Draft struct {
	To            Party  `json:"to"`
	Intent        Intent `json:"intent"`
	RequiresReply bool   `json:"requires_reply,omitempty"`
	// Story is the lane that it is about, and SprintLevel says outright that there is none.
	// A reply has neither, and inherits its scope.
	Story       backlog.StoryID `json:"story,omitempty"`
	SprintLevel bool            `json:"sprint_level,omitempty"`
	ReplyTo     ID              `json:"reply_to,omitempty"`
	// Key makes sending safe to repeat.
	Key  string `json:"key,omitempty"`
	Body string `json:"body"`
}

// ToAnyImplementer reports whether the draft is to the implementer, and leaves open which.
func (d Draft) ToAnyImplementer() bool {
	return d.To == Party(roles.Implementer) && d.Story == "" && !d.SprintLevel && d.ReplyTo == 0
}

// Fault says what is wrong with the draft in any sprint, or is "".
func (d Draft) Fault() string {
	intents := []Intent{IntentQuestion, IntentBlocker, IntentDecision, IntentInformation}
	switch length := utf8.RuneCountInString(d.Body); {
	case strings.TrimSpace(d.Body) == "":
		return "the message is empty: give its text, or --body-file"
	case length >= MaxBody:
		return fmt.Sprintf("the message has %d characters, and has to stay under %d: shorten it", length, MaxBody)
	case len(d.Key) > maxKey:
		return fmt.Sprintf("the key is over %d bytes: shorten it", maxKey)
	case d.To == "" && d.ReplyTo == 0:
		return "the message has no recipient: add --to, with a role or user"
	case d.To != "" && d.To != TheUser && !slices.Contains(roles.All(), roles.Role(d.To)) && (d.To != TheProgram || d.ReplyTo == 0):
		return fmt.Sprintf("unknown recipient %.40q: use user, or one of %s", d.To, text.List(roles.All()))
	case !slices.Contains(intents, d.Intent):
		return fmt.Sprintf("unknown intent %.40q: use one of %s", d.Intent, text.List(intents))
	case d.Story != "" && d.SprintLevel:
		return "a message is about one lane or about the sprint: give --story or --sprint-level, not both"
	case d.ReplyTo != 0 && (d.Story != "" || d.SprintLevel):
		return "a reply inherits its scope: leave out --story and --sprint-level"
	default:
		return ""
	}
}

const (
	// MaxBody is the length, in characters, that a message stays under.
	MaxBody = 8000
	// maxKey is in bytes.
	maxKey = 200
	// MaxOutbox is how many messages one call may send.
	MaxOutbox = 10
)

// ClipBody keeps a text that was not written as a message within the limit.
func ClipBody(body string) string {
	return text.Truncate(body, MaxBody-1, "\n[The rest is left out.]")
}

// Clipped cuts the draft to the limits. A path in its text is longer in some
// clones than in others, and all must read the journal.
func (d Draft) Clipped() Draft {
	d.Body = ClipBody(d.Body)
	d.Key = d.Key[:min(len(d.Key), maxKey)]
	return d
}
