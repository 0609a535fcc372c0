package sprinttest

import (
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func (p *player) askOwner() {
	switch {
	case p.state.Calls.Count == 0 && len(p.state.Stories) == 0 && p.chance(0.3):
		p.record(sprints.BacklogAccepted{Backlog: p.backlog(), ByUser: true})
	case !p.ask(roles.ProductOwner, ""):
	case p.unlucky(0.15):
		p.block(oneOf(p, sprints.CauseClarification, sprints.CauseDescope), roles.ProductOwner, "")
	case p.unlucky(0.3):
		p.record(sprints.BacklogReturned{Text: "### US-1", Faults: []string{"US-1 has no criterion."}})
	default:
		p.record(sprints.BacklogAccepted{Backlog: p.backlog()})
	}
}

func (p *player) design(story *sprints.Story) {
	switch {
	case !p.ask(roles.TechLead, story.ID):
	case !p.unlucky(0.1):
		p.decided(sprints.HandInDesign(p.state, story, p.newDesign(), p.unlucky(0.1)))
	case p.state.Refinable():
		p.record(sprints.RefinementAsked{Story: story.ID, Request: prose(string(roles.TechLead), verdicts.NeedsRefinement)})
	default:
		p.block(sprints.CauseClarification, roles.TechLead, story.ID)
	}
}
