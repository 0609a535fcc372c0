package sprints

import (
	"time"

	"github.com/scrum-cli/scrum/sprints/messages"
)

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
	ID   messages.ID    `json:"id"`
	From messages.Party `json:"from"`
	messages.Draft
	Time time.Time `json:"time"`

	Status MessageStatus `json:"status"`
	// Why is the reason for declining it, and Reply the first reply to it.
	Why   string      `json:"reason,omitempty"`
	Reply messages.ID `json:"reply,omitempty"`
	// Cause is set where the message is one of the sprint's stops, put to the user.
	Cause Cause `json:"cause,omitempty"`
}

// actionable reports whether the message asks for something, and so can be declined.
func (m Message) actionable() bool { return m.Intent != messages.IntentInformation || m.RequiresReply }
