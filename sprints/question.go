package sprints

import (
	"cmp"
	"fmt"
	"time"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// maxQuestions is how often a story's implementer may ask another agent. Further questions go to the user.
const maxQuestions = 3

// Parked is an implementer's conversation that waits for a reply, or has just got it.
type Parked struct {
	Question messages.ID
	// Agent, Conversation and Worktree let the same conversation go on, where the agent can resume one.
	Agent, Conversation, Worktree string
}

// OutboxFacts returns the facts that send a finished call's outbox. A draft that
// the rules refuse comes back to its sender, with the reason.
func OutboxFacts(s State, assignee calls.Assignee, outbox []messages.Draft) (facts []Fact) {
	from := messages.Party(assignee.Role)
	for _, draft := range outbox[:min(len(outbox), messages.MaxOutbox)] {
		if draft.ReplyTo == 0 && !draft.SprintLevel {
			draft.Story = cmp.Or(draft.Story, assignee.Story)
		}
		if assignee.Role == roles.Implementer && draft.RequiresReply {
			draft = asQuestion(&s, assignee, draft)
		}
		sent, _, err := SendFacts(s, from, draft)
		next := s
		if err == nil {
			next, err = s.After(sent...)
		}
		if err != nil {
			bounce := messages.Draft{To: from, Intent: messages.IntentInformation, Story: assignee.Story, Body: messages.ClipBody(fmt.Sprintf("Your message was not sent: %v.", err))}
			sent = []Fact{MessageSent{From: messages.TheProgram, Draft: bounce}}
			if next, err = s.After(sent...); err != nil {
				continue
			}
		}
		s = next
		facts = append(facts, sent...)
	}
	return facts
}

// asQuestion ties an implementer's question to its own lane, and to a recipient who will reply.
func asQuestion(s *State, assignee calls.Assignee, draft messages.Draft) messages.Draft {
	draft.Story, draft.SprintLevel, draft.ReplyTo = assignee.Story, false, 0
	asked := 0
	for _, m := range s.Messages {
		if m.Story == assignee.Story && m.From == messages.Party(roles.Implementer) && m.RequiresReply && m.To != messages.TheUser && (m.Key == "" || m.Key != draft.Key) {
			asked++
		}
	}
	// Only the user knows what they meant by a revision.
	story := s.Story(assignee.Story)
	revises := story != nil && story.Revision
	if draft.To != messages.Party(roles.TechLead) && draft.To != messages.Party(roles.ProductOwner) || asked >= maxQuestions || revises {
		draft.To = messages.TheUser
	}
	return draft
}

// park stops a lane whose implementer has just asked something that needs a reply.
func park(s *State, id messages.ID) {
	m, _ := s.Message(id)
	if m.From != messages.Party(roles.Implementer) || !m.RequiresReply {
		return
	}
	if _, err := requireStep(s, m.Story, pipeline.StepImplement); err != nil {
		return
	}
	story, _ := s.edit(m.Story)
	parked := Parked{}
	assignee := calls.Assignee{Role: roles.Implementer, Story: story.ID}
	if earlier := story.Round().Parked; earlier != nil {
		parked = *earlier
	}
	if thread := s.Calls.Thread(assignee); len(thread) > 0 {
		last := thread[len(thread)-1]
		parked = Parked{Agent: last.Agent, Conversation: last.Result.Conversation, Worktree: last.Result.Worktree}
	}
	parked.Question = cmp.Or(parked.Question, id)
	story.last().Parked = &parked
	s.Calls.Clear(assignee)
	if m.To == messages.TheUser {
		s.Stops.block(Stop{Cause: CauseClarification, Story: story.ID, Role: roles.Implementer, Detail: m.Body}, id)
		s.Messages.mark(id, func(m *Message) { m.Cause = CauseClarification })
	}
}

// ReplyFacts returns the facts with which an agent's report answers an open
// question. One that it cannot answer goes on to the user.
func ReplyFacts(s State, question Message, text string, answered bool) []Fact {
	facts := []Fact{Consulted{calls.Assignee{Role: roles.Role(question.To), Story: question.Story}}}
	if now, _ := s.Message(question.ID); now.Reply == 0 {
		reply := messages.Draft{Intent: messages.IntentInformation, ReplyTo: question.ID, Body: messages.ClipBody(cmp.Or(text, "I have nothing to add."))}
		facts = append(facts, MessageSent{From: question.To, Draft: reply})
	}
	if !answered {
		detail := fmt.Sprintf("%s\n\nThe %s could not settle this:\n\n%s", question.Body, question.To, text)
		facts = append(facts, Blocked{Stop: Stop{Cause: CauseClarification, Story: question.Story, Role: roles.Implementer, Detail: detail}})
	}
	return facts
}

// Consulted means that an agent has responded to an implementer's question.
type Consulted struct {
	calls.Assignee
}

func (f Consulted) validate(s *State) error {
	_, err := requireStep(s, f.Story, pipeline.StepImplement)
	return err
}

func (f Consulted) apply(s *State, _ time.Time) error {
	s.Calls.Clear(f.Assignee)
	return nil
}

// isOpenStop reports whether the message is a stop that nothing has lifted yet.
func (s State) isOpenStop(m Message) bool { return s.Stops.askedIn(m.ID) != nil && !s.Finished() }

// replyAsUser makes an answer the reply to its stop's message.
func replyAsUser(s *State, answer Answered, to messages.ID, at time.Time) {
	if to == 0 {
		return
	}
	asked := s.Messages[to-1]
	draft := messages.Draft{To: asked.From, Intent: cmp.Or(answer.Intent, messages.IntentDecision), Story: asked.Story, ReplyTo: asked.ID, Key: answer.Key}
	draft.Body = messages.ClipBody(cmp.Or(answer.Text, answer.Choice.Usage()))
	reply := s.Messages.post(Message{From: messages.TheUser, Draft: draft, Time: at})
	s.Messages.mark(reply, func(m *Message) { m.Status = MessageAccepted })
	s.Messages.mark(asked.ID, func(m *Message) {
		m.Reply = reply
		if m.Status == MessagePending {
			m.Status = MessageAccepted
		}
	})
}

// answerByReply treats a reply to a stop's message as its answer, where text alone is enough.
func answerByReply(s *State, asked Message, reply messages.Draft) ([]Fact, messages.ID, error) {
	answer := Answered{Story: asked.Story, Choice: Explain, Text: reply.Body, Intent: reply.Intent, Key: reply.Key}
	if reply.RequiresReply {
		return nil, 0, Refuse("a reply to a stop lifts it, and gets no reply: leave out --requires-reply")
	}
	if choices := s.Stops.askedIn(asked.ID).Choices(); choices[0] == Retry {
		answer.Choice = Retry
	} else if choices[0] != Explain {
		return nil, 0, Refuse("message %d is the stop %s, which needs a decision: `scrum answer` takes --accept, --retry or --drop with your text", asked.ID, asked.Cause)
	}
	facts, err := AnswerFacts(*s, answer)
	return facts, 0, err
}
