package sprints

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// MaxBody is the length, in characters, that a message stays under.
	MaxBody = 8000
	// maxKey is in bytes.
	maxKey = 200
	// MaxOutbox is how many messages one call may send.
	MaxOutbox = 10
)

// MessageID numbers a sprint's messages from 1.
type MessageID int

// Party sends and receives messages: a Role, or the user.
type Party string

// The parties that are no role. The program only ever asks the user.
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

// Letter is a message as its sender writes it.
type Letter struct {
	To            Party  `json:"to"`
	Intent        Intent `json:"intent"`
	RequiresReply bool   `json:"requires_reply,omitempty"`
	// Story is the lane that it is about, and SprintLevel says outright that there is none.
	// A reply has neither, and inherits its scope.
	Story       StoryID   `json:"story,omitempty"`
	SprintLevel bool      `json:"sprint_level,omitempty"`
	ReplyTo     MessageID `json:"reply_to,omitempty"`
	// Key makes sending safe to repeat.
	Key  string `json:"key,omitempty"`
	Body string `json:"body"`
}

// Fault says what is wrong with the letter in any sprint, or is "".
func (l Letter) Fault() string {
	intents := []Intent{IntentQuestion, IntentBlocker, IntentDecision, IntentInformation}
	switch length := utf8.RuneCountInString(l.Body); {
	case strings.TrimSpace(l.Body) == "":
		return "the message is empty: give its text, or --body-file"
	case length >= MaxBody:
		return fmt.Sprintf("the message has %d characters, and has to stay under %d: shorten it", length, MaxBody)
	case len(l.Key) > maxKey:
		return fmt.Sprintf("the key is over %d bytes: shorten it", maxKey)
	case l.To == "" && l.ReplyTo == 0:
		return "the message has no recipient: add --to, with a role or user"
	case l.To != "" && l.To != TheUser && !slices.Contains(Roles(), Role(l.To)) && (l.To != TheProgram || l.ReplyTo == 0):
		return fmt.Sprintf("%.40q is no recipient: use user, or one of %s", l.To, joined(Roles()))
	case !slices.Contains(intents, l.Intent):
		return fmt.Sprintf("%.40q is no intent: use one of %s", l.Intent, joined(intents))
	case l.Story != "" && l.SprintLevel:
		return "a message is about one lane or about the sprint: give --story or --sprint-level, not both"
	case l.ReplyTo != 0 && (l.Story != "" || l.SprintLevel):
		return "a reply inherits its scope: leave out --story and --sprint-level"
	default:
		return ""
	}
}

// MessageStatus says what its recipient has done with a message.
type MessageStatus string

// The statuses. Accepting information only marks it read.
const (
	MessagePending  MessageStatus = "pending"
	MessageAccepted MessageStatus = "accepted"
	MessageDeclined MessageStatus = "declined"
)

// Message is a letter that was sent, with its scope and recipient filled in. Only what became of it ever changes.
type Message struct {
	ID   MessageID `json:"id"`
	From Party     `json:"from"`
	Letter
	Time time.Time `json:"time"`

	Status MessageStatus `json:"status"`
	// Why is the reason for declining it, and Reply the first reply to it.
	Why   string    `json:"reason,omitempty"`
	Reply MessageID `json:"reply,omitempty"`
	// Cause is set where the message is one of the sprint's stops, put to the user.
	Cause Cause `json:"cause,omitempty"`

	// stop is the very Block that the message stands for.
	stop *Stop
}

// actionable reports whether the message asks for something, and so can be declined.
func (m Message) actionable() bool { return m.Intent != IntentInformation || m.RequiresReply }

// clipBody keeps a text that was not written as a message within the limit.
func clipBody(text string) string {
	const more = "\n[The rest is left out.]"
	if runes := []rune(text); len(runes) >= MaxBody {
		return string(runes[:MaxBody-1-len(more)]) + more
	}
	return text
}
