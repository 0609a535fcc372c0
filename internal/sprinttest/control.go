package sprinttest

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func (p *player) measure(list []gates.Gate) {
	if !p.ask(roles.GateMeasurer, "") {
		return
	}
	p.record(sprints.Measured(list, p.measurements(list).Measurements)...)
}

func (p *player) measurements(list []gates.Gate) (measured sprints.GatesMeasured) {
	stubborn := p.state.Stories.Iterations() > 0 && p.state.Stories.Iterations() <= sprints.MaxIterations
	for _, gate := range list {
		m := p.state.Gates().Blank(gate, "")
		m.Value, m.Evidence = new(100.0), "ran | it"
		if gate.Bound.Most {
			m.Value = new(0.0)
		}
		switch {
		case p.unlucky(0.02):
			m.Value, m.Waived = nil, gate.ID == gates.Errors
		case p.unlucky(0.04), gate.ID == gates.Match && (p.unlucky(0.1) || stubborn && p.chance(0.85)):
			m.Value = new(oneOf(p, 50.0, 50, 92))
			m.Gaps = []gates.Gap{{Text: "The flag\nworks.", Kind: oneOf(p, "", backlog.Fix, backlog.Docs), Critical: p.chance(0.2)}}
		}
		measured.Measurements = append(measured.Measurements, m)
	}
	return measured
}

// control is what a user may do with a sprint that has stopped. The rules may refuse any of it.
func (p *player) control() {
	state := p.state
	switch p.IntN(7) {
	case 0:
		p.try(sprints.TrustChanged{From: state.Trust, To: oneOf(p, phases.TrustLevels()...), Forced: p.chance(0.5)})
	case 1:
		p.try(sprints.PhaseMoved{From: state.Phase, To: oneOf(p, phases.All()...), Approved: p.chance(0.5)})
	case 2:
		if gates := slices.DeleteFunc(state.Gates().Of(state.Phase), gates.Gate.Free); state.Trust.Previews() {
			p.try(sprints.MeasuringAsked{}, sprints.GatesPreviewed{})
		} else {
			p.try(sprints.MeasuringAsked{}, p.measurements(gates))
		}
	case 3:
		p.try(sprints.BacklogEdited{Backlog: p.editedBacklog()})
	case 4:
		p.try(sprints.IterationAsked{})
	case 5:
		p.try(sprints.FeatureAdded{Name: "export", Stories: state.Stories.IDs()[:min(len(state.Stories), 1)]})
	default:
		p.try(sprints.FeatureRemoved{Name: "export"})
	}
}

// editedBacklog keeps the stories whose lanes have started, and what those build on.
func (p *player) editedBacklog() backlog.Backlog {
	if !slices.ContainsFunc(p.state.Stories, (*sprints.Story).Released) {
		return p.backlog()
	}
	stories := p.state.Backlog
	id := storyID(100 + len(p.events))
	stories.Stories = append(slices.Clone(stories.Stories), backlog.Spec{
		ID: id, Kind: backlog.Feature, Text: "### " + string(id), Criteria: []backlog.Criterion{{ID: backlog.CriterionID("AC-" + id)}},
	})
	return stories
}

// approve gives the approval that the sprint waits for, unless the user's other commands made it needless.
func (p *player) approve() {
	p.try(sprints.PhaseMoved{From: p.state.Phase, To: p.state.NextPhase(), Approved: true, Reason: "Looks | right."})
}

// fork starts the sprint as one that carries work over.
func (p *player) fork() {
	backlog := p.backlog()
	p.record(sprints.BacklogAccepted{Backlog: backlog, ByUser: true})
	p.record(sprints.StoryInherited{Story: backlog.Stories[0].ID, Design: &sprints.Design{Report: "As before."}, Head: p.hash()})
}
