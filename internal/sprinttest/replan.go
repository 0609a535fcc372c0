package sprinttest

import (
	"cmp"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// try records what a user asks for, unless the rules refuse it.
func (p *player) try(facts ...sprints.Fact) {
	if _, err := p.state.After(facts...); err == nil {
		p.record(facts...)
	}
}

// replan is any of the user's changes to the plan, or a word through the relay.
func (p *player) replan() {
	const reason = "It turned | out wrong."
	state := p.state
	id := oneOf(p, append(state.Stories.IDs(), "US-9")...)
	draft := backlog.Draft{ID: state.FreeID("US"), Title: "Log | it", Criteria: []string{"It is logged."}, Output: new(oneOf(p, backlog.Code, backlog.ReportOnly, backlog.NoCode))}
	if p.chance(0.3) {
		draft.DependsOn = []backlog.StoryID{oneOf(p, append(state.Stories.IDs(), id)...)}
	}
	switch p.IntN(11) {
	case 0:
		if len(state.Stories) < 10 {
			p.try(sprints.StoryAdded{Spec: draft.Over(backlog.Spec{}), ByUser: true, Reason: reason})
		}
	case 1:
		if story := state.Story(id); story != nil {
			p.try(sprints.StoryReplanned{Spec: draft.Over(story.Spec), KeepDesign: p.chance(0.3), Reason: reason})
		}
	case 2:
		p.try(sprints.StoryCancelled{Story: id, Reason: reason})
	case 3:
		p.try(sprints.StoryRecalled{Story: id, Reason: reason})
	case 4:
		p.try(sprints.StoryResolved{Story: id, To: oneOf(p, sprints.LaneCompleted, sprints.LaneCancelled), Reason: reason})
	case 6:
		seat := calls.Assignee{Role: oneOf(p, roles.Implementer, roles.Auditor), Story: oneOf(p, "", id)}
		p.try(sprints.Rerouted{Assignee: seat, Casting: config.AgentChoice{Model: "larger"}, Reason: reason})
	case 7:
		binding := sprints.Binding{Path: "spec.md", Revision: string(p.hash()), Text: "# Spec\n```"}
		p.try(sprints.SpecRebound{Expected: cmp.Or(state.Binding.Revision, sprints.NoRevision), Binding: binding, Reason: reason})
	case 8:
		if facts, err := sprints.Declining(state, p.messageID(), reason); err == nil {
			p.try(facts...)
		}
	case 5:
		takeover := sprints.Takeover{From: "sprint-0", Number: 100 + len(state.Changes), Head: p.hash(), Work: p.hash()}
		if p.chance(0.5) {
			takeover.Merged, takeover.Completes = "A maintainer merged it", p.chance(0.5)
		}
		p.try(sprints.PullTakenOver{Story: id, Takeover: takeover, Reason: reason})
	default:
		letter := p.letter()
		if letter.ReplyTo == 0 {
			letter.To, letter.Story = messages.Party(roles.Implementer), id
		}
		if facts, _, err := sprints.Sending(state, messages.TheUser, letter); err == nil {
			p.try(facts...)
		}
	}
}

func (p *player) messageID() messages.ID {
	return messages.ID(len(p.state.Messages) - p.IntN(2))
}

func (p *player) letter() messages.Draft {
	letter := messages.Draft{Intent: oneOf(p, messages.IntentQuestion, messages.IntentInformation), Key: oneOf(p, "", "", "key"), Body: "Tabs or spaces?\n```"}
	if p.chance(0.3) {
		letter.ReplyTo = p.messageID()
		return letter
	}
	letter.To, letter.RequiresReply = oneOf(p, messages.TheUser, "tech-lead", "product-owner", "critic"), p.chance(0.6)
	return letter
}
