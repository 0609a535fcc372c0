package sprints

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Message returns the message with that id.
func (s State) Message(id messages.ID) (Message, error) {
	if id < 1 || int(id) > len(s.Messages) {
		return Message{}, refuse("%s has no message %d: `scrum inbox --all` lists them", s.ID, id)
	}
	return s.Messages[id-1], nil
}

// Inbox lists what waits for a party: what it has not taken up, and what it still has to reply to.
func (s State) Inbox(party messages.Party) []Message {
	return slices.DeleteFunc(slices.Clone(s.Messages), func(m Message) bool {
		switch {
		case m.To != party || m.Reply != 0 || m.Status == MessageDeclined:
			return true
		case m.Cause != "":
			return !s.stands(m)
		default:
			return m.Status != MessagePending && !m.RequiresReply
		}
	})
}

// resolveDraft fills in what a letter leaves to its original.
func resolveDraft(s State, letter messages.Draft) (messages.Draft, error) {
	letter = letter.Clipped()
	if letter.ReplyTo != 0 {
		original, err := s.Message(letter.ReplyTo)
		if err != nil {
			return letter, err
		}
		letter.To, letter.Story = cmp.Or(letter.To, original.From), original.Story
	}
	letter.SprintLevel = letter.Story == ""
	return letter, nil
}

// addressDraft is resolve for a letter that is yet to be sent, and refuses one that cannot be.
func addressDraft(s State, from messages.Party, letter messages.Draft) (messages.Draft, error) {
	if fault := letter.Clipped().Fault(); fault != "" {
		return letter, Refusal(fault)
	}
	letter, err := resolveDraft(s, letter)
	switch {
	case err != nil:
		return letter, err
	case letter.Story != "" && s.Story(letter.Story) == nil:
		return letter, s.noStory(letter.Story)
	case letter.To == messages.TheUser && from == messages.TheUser:
		return letter, refuse("that message would be to yourself: send it --to a role")
	default:
		return letter, nil
	}
}

// Sending returns the facts that send a letter. There are none if its key has
// sent it before, and then earlier is that message.
func Sending(s State, from messages.Party, letter messages.Draft) (facts []Fact, earlier messages.ID, err error) {
	addressed, err := addressDraft(s, from, letter)
	if err != nil {
		return nil, 0, err
	}
	// The agents of two lanes cannot know of each other's keys.
	sameKey := func(m Message) bool {
		return m.Key != "" && m.Key == letter.Key && m.From == from && (from == messages.TheUser || m.Story == addressed.Story)
	}
	if i := slices.IndexFunc(s.Messages, sameKey); i >= 0 {
		if s.Messages[i].Draft != addressed {
			return nil, 0, refuse("the key %q sent message %d, which differs from this one: use a new key", letter.Key, i+1)
		}
		return nil, s.Messages[i].ID, nil
	}
	if asked, _ := s.Message(letter.ReplyTo); from == messages.TheUser && s.stands(asked) && addressed.To == asked.From {
		return answeringByLetter(s, asked, addressed)
	}
	return []Fact{MessageSent{From: from, Letter: letter}}, 0, nil
}

// MessageSent puts a message on record. A sprint that is paused takes messages too.
type MessageSent struct {
	From   messages.Party `json:"from"`
	Letter messages.Draft `json:"letter"`
}

func (f MessageSent) validate(s *State) error {
	letter, err := addressDraft(*s, f.From, f.Letter)
	if err != nil {
		return err
	}
	if story := s.Story(letter.Story); story != nil && f.From == messages.TheUser && letter.ReplyTo == 0 && letter.To == messages.Party(roles.Implementer) && !story.Unfinished() {
		return refuse("%s is %s, and no implementer would read this: `scrum lane add` plans more work", story.ID, s.Lane(story))
	}
	return nil
}

func (f MessageSent) apply(s *State, at time.Time) error {
	letter, err := resolveDraft(*s, f.Letter)
	if err != nil {
		return err
	}
	if f.From == messages.TheUser {
		s.Version++
	}
	park(s, s.Messages.post(Message{From: f.From, Draft: letter, Time: at}))
	return nil
}

// MessageHandled is the user's accepting or declining of a message to them.
type MessageHandled struct {
	Message  messages.ID `json:"message"`
	Declined bool        `json:"declined,omitempty"`
	Reason   string      `json:"reason,omitempty"`
}

func (f MessageHandled) validate(s *State) error {
	m, err := s.Message(f.Message)
	switch {
	case err != nil:
		return err
	case m.To != messages.TheUser:
		return refuse("message %d is to the %s, and only its recipient takes it up", m.ID, m.To)
	case m.Status == MessageDeclined, f.Declined && m.Status == MessageAccepted:
		return refuse("message %d was %s, and that stands", m.ID, m.Status)
	case f.Declined && !m.actionable():
		return refuse("message %d is only information, and asks for nothing to decline: accept it to mark it read", m.ID)
	case f.Declined && f.Reason == "":
		return refuse("a message is declined with a reason: add --reason")
	}
	return nil
}

func (f MessageHandled) apply(s *State, _ time.Time) error {
	if _, err := s.Message(f.Message); err != nil {
		return err
	}
	s.Messages.mark(f.Message, func(m *Message) {
		m.Status = MessageAccepted
		if f.Declined {
			m.Status, m.Why = MessageDeclined, f.Reason
		}
	})
	return nil
}

// Declining returns the facts that decline a message. A question that a lane
// waits on is answered with that, so that the lane goes on.
func Declining(s State, id messages.ID, reason string) ([]Fact, error) {
	facts := []Fact{MessageHandled{Message: id, Declined: true, Reason: reason}}
	m, _ := s.Message(id)
	switch {
	case !s.stands(m):
		return facts, nil
	case !slices.Contains(s.Stops.askedIn(id).Choices(), Explain):
		return nil, refuse("message %d is the stop %s, which declining cannot lift: see `scrum status` for the ways on", id, m.Cause)
	default:
		return append(facts, Answered{Story: m.Story, Choice: Explain, Text: fmt.Sprintf("I decline to answer: %s", reason)}), nil
	}
}

// maxShown bounds the messages in a prompt that its reader has seen before.
const maxShown = 10

func (m Message) isFor(seat calls.Assignee) bool {
	return seat.Role.Plays(roles.Role(m.To)) && (m.Story == "" || seat.Story == "" || m.Story == seat.Story)
}

// requireHeeded keeps a story from landing past a message that came while it was in the merge queue.
func requireHeeded(s State, story *Story) error {
	if s.Messages.Overtaken(story) {
		return refuse("the implementer of %s has yet to read a message from the user", story.ID)
	}
	return nil
}
