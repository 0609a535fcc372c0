package sprints

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// MessageStatus says what its recipient has done with a message.
type MessageStatus string

// The statuses. Accepting information only marks it read.
const (
	MessagePending  MessageStatus = "pending"
	MessageAccepted MessageStatus = "accepted"
	MessageDeclined MessageStatus = "declined"
)

// Message is a draft that was sent, with its story and recipient filled in. Only its
// status and its reply change afterwards.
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

func (m Message) isFor(assignee calls.Assignee) bool {
	return assignee.Role.Plays(roles.Role(m.To)) && (m.Story == "" || assignee.Story == "" || m.Story == assignee.Story)
}

// Messages are all the messages of a sprint. Their ids count from 1.
type Messages []Message

// find returns the message with that id, or the zero Message.
func (all Messages) find(id messages.ID) Message {
	if id < 1 || int(id) > len(all) {
		return Message{}
	}
	return all[id-1]
}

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
	m.ID = messages.ID(len(*all) + 1)
	m.Status = MessagePending
	m.SprintLevel = m.Story == ""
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

// maxShown bounds the messages in a prompt that its reader has seen before.
const maxShown = 10

// For lists what an assignee's prompt shows: what is to it, what was said on
// its lane, and for the auditor all that the user said. A stop and its answer
// are left out, since the prompt has them as a decision.
func (all Messages) For(assignee calls.Assignee) []Message {
	shown := slices.DeleteFunc(slices.Clone(all), func(m Message) bool {
		asked := all.find(m.ReplyTo)
		onLane := assignee.Story != "" && m.Story == assignee.Story
		return m.Cause != "" || asked.Cause != "" && asked.Reply == m.ID || !m.isFor(assignee) && !onLane && (assignee.Role != roles.Auditor || m.From != messages.TheUser)
	})
	old := len(shown) - maxShown
	return slices.DeleteFunc(shown, func(m Message) bool {
		old--
		return old >= 0 && m.From != messages.TheUser && (m.Status != MessagePending || !m.isFor(assignee))
	})
}

// deliver marks as accepted the messages that a finished call was shown.
func (all *Messages) deliver(call calls.Call) {
	for _, m := range (*all)[:min(max(int(call.Inbox), 0), len(*all))] {
		if m.Status == MessagePending && m.isFor(call.Assignee) {
			all.mark(m.ID, func(m *Message) { m.Status = MessageAccepted })
		}
	}
}

// Stale reports whether a story's commit is being judged although the user has
// since sent its implementer a message.
func (all Messages) Stale(story *Story) bool {
	judged := story.Round().Claim != nil && story.Step() != pipeline.StepRework && story.Unfinished() && story.Released() && !story.Dropped && !story.Taken()
	return judged && slices.ContainsFunc(all, func(m Message) bool {
		return m.From == messages.TheUser && m.To == messages.Party(roles.Implementer) && m.Story == story.ID && m.Status == MessagePending
	})
}

// Unread lists the user's messages that no call of their recipient has been shown.
func (all Messages) Unread() []Message {
	return immutable.Filter(all, func(m Message) bool { return m.From == messages.TheUser && m.Status == MessagePending })
}

// Message returns the message with that id.
func (s State) Message(id messages.ID) (Message, error) {
	if id < 1 || int(id) > len(s.Messages) {
		return Message{}, Refuse("%s has no message %d: `scrum inbox --all` lists them", s.ID, id)
	}
	return s.Messages[id-1], nil
}

// Inbox lists a party's messages that are pending or still need a reply.
func (s State) Inbox(party messages.Party) []Message {
	return slices.DeleteFunc(slices.Clone(s.Messages), func(m Message) bool {
		switch {
		case m.To != party || m.Reply != 0 || m.Status == MessageDeclined:
			return true
		case m.Cause != "":
			return !s.isOpenStop(m)
		default:
			return m.Status != MessagePending && !m.RequiresReply
		}
	})
}

// resolveDraft fills in a reply's recipient and story from the original message.
func resolveDraft(s *State, draft messages.Draft) (messages.Draft, error) {
	draft = draft.Clipped()
	if draft.ReplyTo != 0 {
		original, err := s.Message(draft.ReplyTo)
		if err != nil {
			return draft, err
		}
		draft.To, draft.Story = cmp.Or(draft.To, original.From), original.Story
	}
	draft.SprintLevel = draft.Story == ""
	return draft, nil
}

// addressDraft is resolveDraft for a new message, and refuses one that cannot be sent.
func addressDraft(s *State, from messages.Party, draft messages.Draft) (messages.Draft, error) {
	if fault := draft.Clipped().Fault(); fault != "" {
		return draft, Refusal(fault)
	}
	draft, err := resolveDraft(s, draft)
	switch {
	case err != nil:
		return draft, err
	case draft.Story != "" && s.Story(draft.Story) == nil:
		return draft, s.noStory(draft.Story)
	case draft.To == messages.TheUser && from == messages.TheUser:
		return draft, Refuse("that message would be to yourself: send it --to a role")
	default:
		return draft, nil
	}
}

// Implementing lists the stories whose implementers run. Where none does, it lists those
// that are under way, whose implementers a message would bring back.
func Implementing(s State) []backlog.StoryID {
	underWay := s.Stories.where(func(story *Story) bool { return story.inProgress() && !story.Dropped && !story.Taken() })
	running := underWay.where(func(story *Story) bool { return story.Step() == pipeline.StepImplement && s.Runnable(story) })
	if len(running) > 0 {
		return running.IDs()
	}
	return underWay.IDs()
}

// ToOnlyImplementer gives a user's message to "the implementer" the story of the only
// one that runs. With several or none, it stays a message about the sprint.
func ToOnlyImplementer(s State, draft messages.Draft) messages.Draft {
	if !draft.ToAnyImplementer() {
		return draft
	}
	sentBefore := func(m Message) bool { return m.Key != "" && m.Key == draft.Key && m.From == messages.TheUser }
	if i := slices.IndexFunc(s.Messages, sentBefore); i >= 0 {
		// A repeat is the same message, whichever story runs by now.
		draft.Story = s.Messages[i].Story
	} else if stories := Implementing(s); len(stories) == 1 {
		draft.Story = stories[0]
	}
	return draft
}

// SendFacts returns the facts that send a draft. There are none if its key has
// sent it before, and then earlier is that message.
func SendFacts(s State, from messages.Party, draft messages.Draft) (facts []Fact, earlier messages.ID, err error) {
	addressed, err := addressDraft(&s, from, draft)
	if err != nil {
		return nil, 0, err
	}
	// The agents of two lanes cannot know of each other's keys.
	sameKey := func(m Message) bool {
		return m.Key != "" && m.Key == draft.Key && m.From == from && (from == messages.TheUser || m.Story == addressed.Story)
	}
	if i := slices.IndexFunc(s.Messages, sameKey); i >= 0 {
		if s.Messages[i].Draft != addressed {
			return nil, 0, Refuse("the key %q sent message %d, which differs from this one: use a new key", draft.Key, i+1)
		}
		return nil, s.Messages[i].ID, nil
	}
	if asked, _ := s.Message(draft.ReplyTo); from == messages.TheUser && s.isOpenStop(asked) && addressed.To == asked.From {
		return answerByReply(&s, asked, addressed)
	}
	return []Fact{MessageSent{From: from, Draft: draft}}, 0, nil
}

// MessageSent records a message. A sprint that is paused takes messages too.
type MessageSent struct {
	From  messages.Party `json:"from"`
	Draft messages.Draft `json:"letter"`
}

func (f MessageSent) validate(s *State) error {
	draft, err := addressDraft(s, f.From, f.Draft)
	if err != nil {
		return err
	}
	if story := s.Story(draft.Story); story != nil && f.From == messages.TheUser && draft.ReplyTo == 0 && draft.To == messages.Party(roles.Implementer) && !story.Unfinished() {
		return Refuse("%s is %s, and no implementer would read this: `scrum lane add` plans more work", story.ID, s.Lane(story))
	}
	return nil
}

func (f MessageSent) apply(s *State, at time.Time) error {
	draft, err := resolveDraft(s, f.Draft)
	if err != nil {
		return err
	}
	if f.From == messages.TheUser {
		s.Version++
	}
	park(s, s.Messages.post(Message{From: f.From, Draft: draft, Time: at}))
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
		return Refuse("message %d is to the %s, and only its recipient can accept or decline it", m.ID, m.To)
	case m.Status == MessageDeclined, f.Declined && m.Status == MessageAccepted:
		return Refuse("message %d was %s, and that is final", m.ID, m.Status)
	case f.Declined && !m.actionable():
		return Refuse("message %d is only information, and asks for nothing to decline: accept it to mark it read", m.ID)
	case f.Declined && f.Reason == "":
		return Refuse("a message is declined with a reason: add --reason")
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

// DeclineFacts returns the facts that decline a message. A question that a lane
// waits on is answered with that, so that the lane goes on.
func DeclineFacts(s State, id messages.ID, reason string) ([]Fact, error) {
	facts := []Fact{MessageHandled{Message: id, Declined: true, Reason: reason}}
	m, _ := s.Message(id)
	switch {
	case !s.isOpenStop(m):
		return facts, nil
	case !slices.Contains(s.Stops.askedIn(id).Choices(), Explain):
		return nil, Refuse("message %d is the stop %s, which declining cannot lift: see `scrum status` for the next steps", id, m.Cause)
	default:
		return append(facts, Answered{Story: m.Story, Choice: Explain, Text: fmt.Sprintf("I decline to answer: %s", reason)}), nil
	}
}

// requireRead keeps a story from landing while its implementer has an unread message from the user.
func requireRead(s *State, story *Story) error {
	if s.Messages.Stale(story) {
		return Refuse("the implementer of %s has yet to read a message from the user", story.ID)
	}
	return nil
}
