package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"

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

// Messages are all that was said in a sprint, by their ids from 1.
type Messages []Message

// OpenQuestion returns what a story's implementer waits to hear from another agent, or nil.
func (all Messages) OpenQuestion(story *Story) *Message {
	parked := story.Round().Parked
	if parked == nil || story.Step() != pipeline.StepImplement {
		return nil
	}
	for _, m := range all[parked.Question-1:] {
		if m.Story == story.ID && m.From == messages.Party(roles.Implementer) && m.RequiresReply && m.To != messages.TheUser && m.Reply == 0 {
			return &m
		}
	}
	return nil
}

func (all *Messages) post(m Message) messages.ID {
	m.ID, m.Status, m.SprintLevel = messages.ID(len(*all)+1), MessagePending, m.Story == ""
	*all = immutable.Append(*all, m)
	if m.ReplyTo != 0 {
		all.mark(m.ReplyTo, func(asked *Message) {
			// Only the answer that lifts a stop is its reply.
			if asked.To == m.From && asked.Reply == 0 && asked.Cause == "" {
				asked.Reply = m.ID
			}
		})
	}
	return m.ID
}

func (all *Messages) mark(id messages.ID, change func(*Message)) {
	*all = slices.Clone(*all)
	change(&(*all)[id-1])
}

// For lists what a seat's prompt shows: what is to it, what was said on
// its lane, and for the auditor all that the user said. A stop and its answer
// are left out, since the prompt has them as a decision.
func (all Messages) For(seat calls.Assignee) []Message {
	shown := slices.DeleteFunc(slices.Clone(all), func(m Message) bool {
		asked := all.find(m.ReplyTo)
		onLane := seat.Story != "" && m.Story == seat.Story
		return m.Cause != "" || asked.Cause != "" && asked.Reply == m.ID || !m.isFor(seat) && !onLane && (seat.Role != roles.Auditor || m.From != messages.TheUser)
	})
	old := len(shown) - maxShown
	return slices.DeleteFunc(shown, func(m Message) bool {
		old--
		return old >= 0 && m.From != messages.TheUser && (m.Status != MessagePending || !m.isFor(seat))
	})
}

// deliver marks what a call that replied was shown of its inbox.
func (all *Messages) deliver(call calls.Call) {
	for _, m := range (*all)[:min(max(int(call.Inbox), 0), len(*all))] {
		if m.Status == MessagePending && m.isFor(call.Assignee) {
			all.mark(m.ID, func(m *Message) { m.Status = MessageAccepted })
		}
	}
}

// Overtaken reports whether a story's work is being judged, though the user has
// since said something to its implementer.
func (all Messages) Overtaken(story *Story) bool {
	judged := story.Round().Claim != nil && story.Step() != pipeline.StepRework && story.Unfinished() && story.Released() && !story.Dropped
	return judged && slices.ContainsFunc(all, func(m Message) bool {
		return m.From == messages.TheUser && m.To == messages.Party(roles.Implementer) && m.Story == story.ID && m.Status == MessagePending
	})
}

// Unheard lists the user's messages that no call of their recipient has been shown.
func (all Messages) Unheard() []Message {
	return immutable.Filter(all, func(m Message) bool { return m.From == messages.TheUser && m.Status == MessagePending })
}

// find returns the message with that id, or the zero Message.
func (all Messages) find(id messages.ID) Message {
	if id < 1 || int(id) > len(all) {
		return Message{}
	}
	return all[id-1]
}
