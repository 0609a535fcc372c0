package sprinttest

import (
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func (p *player) plan() {
	switch state := p.state; {
	case state.NeedsBacklog() && state.Calls.Count == 0 && len(state.Stories) == 0 && p.chance(0.3):
		p.record(sprints.BacklogAccepted{Backlog: p.backlog(), ByUser: true})
	case state.NeedsBacklog():
		p.askOwner()
	case len(state.Designable()) > 0:
		p.pool = designs
		p.schedule()
	default:
		p.publish(sprints.Planned{})
	}
}

func (p *player) askOwner() {
	switch planning := p.state.Planning; {
	case planning.Returns > sprints.MaxReturns:
		p.block(sprints.CauseExhausted, roles.ProductOwner, "")
	case planning.Refinements >= sprints.MaxReturns:
		p.block(sprints.CauseClarification, roles.ProductOwner, "")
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
	case story.DesignReturns > sprints.MaxReturns:
		p.block(sprints.CauseExhausted, roles.TechLead, story.ID)
	case !p.ask(roles.TechLead, story.ID):
	case !p.unlucky(0.1):
		p.handInDesign(sprints.Designed{Story: story.ID, Design: p.newDesign()})
	case p.state.Refinable():
		p.record(sprints.RefinementAsked{Story: story.ID, Request: prose(string(roles.TechLead), verdicts.NeedsRefinement)})
	default:
		p.block(sprints.CauseClarification, roles.TechLead, story.ID)
	}
}

func (p *player) handInDesign(designed sprints.Designed) {
	if fault := p.refusal(designed); fault != nil {
		p.record(sprints.DesignReturned{Story: designed.Story, Fault: fault.Error()})
		return
	}
	p.record(designed)
	if p.unlucky(0.1) {
		p.block(sprints.CauseHighRisk, roles.TechLead, designed.Story)
	}
}
