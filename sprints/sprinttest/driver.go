package sprinttest

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// pool is what the driver's workers are doing. It does nothing else until all have ended.
type pool int

const (
	idle pool = iota
	designs
	lanes
)

// drive lets one thing happen, of all that could.
func (p *player) drive() {
	before := len(p.events)
	if p.retire() {
		return
	}
	if len(p.state.Calls.Running) == 0 || p.chance(0.7) {
		p.schedule()
	}
	switch stop := p.state.Standstill(); {
	case len(p.events) > before:
	case len(p.state.Calls.Running) > 0:
		p.finishCall(oneOf(p, p.state.Calls.Running...), p.outcome())
	case len(p.active) > 0:
		p.fail("%v wait, and no call runs", p.active)
	case stop != nil:
		p.lift(*stop)
	case p.state.AtBoundary():
		p.cross()
	default:
		p.holdCeremony()
	}
}

// schedule starts the stories that may start, and has one worker take a step.
func (p *player) schedule() {
	if p.pool == idle {
		return
	}
	pick, work := sprints.State.Dispatch, p.lane
	if p.pool == designs {
		pick, work = undesigned, p.design
	}
	p.active = slices.DeleteFunc(p.active, func(id backlog.StoryID) bool {
		return !p.calling(id) && !slices.Contains(p.wanted(), id)
	})
	if p.active = append(p.active, pick(p.state, p.active)...); len(p.active) == 0 {
		p.pool = idle
	}
	before := len(p.events)
	for _, i := range p.Perm(len(p.active)) {
		story := p.state.Story(p.active[i])
		if slices.Contains(p.wanted(), story.ID) && (!p.calling(story.ID) || story.Step() == pipeline.StepPanel) {
			work(story)
		}
		if len(p.events) > before {
			return
		}
	}
}

// wanted lists the stories whose worker carries on.
func (p *player) wanted() []backlog.StoryID {
	if p.pool == designs {
		return undesigned(p.state, nil)
	}
	return slices.DeleteFunc(p.state.StoryIDs(), func(id backlog.StoryID) bool {
		return p.state.Halt != nil || !p.state.Runnable(p.state.Story(id))
	})
}

func undesigned(state sprints.State, active []backlog.StoryID) []backlog.StoryID {
	var ids []backlog.StoryID
	for _, story := range state.Designable() {
		if state.Halt == nil && !slices.Contains(active, story.ID) {
			ids = append(ids, story.ID)
		}
	}
	return ids
}

func (p *player) holdCeremony() {
	switch state := p.state; state.Ceremony() {
	case sprints.InPlanning:
		p.plan()
	case sprints.InWaves:
		p.runWaves()
	case sprints.InReview:
		if len(state.Delivered()) == 0 {
			p.record(sprints.Aborted{Reason: "Every story was dropped."})
			return
		}
		p.publish(sprints.ReviewWritten{})
	case sprints.InAudit:
		p.audit()
	case sprints.InRetro:
		if earlier := state.EarlierRetro; earlier != nil && earlier.Gap == "" {
			p.publish(*earlier)
		} else if p.unlucky(0.1) {
			p.publish(sprints.RetroWritten{Gap: "The retro failed 3 times in a row."})
		} else if p.ask(roles.RetroWriter, "") {
			p.publish(sprints.RetroWritten{Report: "It went well.", Lessons: lessons.Learned(state.ID.Label(), []string{"implementer: Test first."})})
		}
	case sprints.InClose:
		p.close()
	}
}

func (p *player) close() {
	switch state := p.state; {
	case state.Purpose == sprints.ForSprint && !state.Sealed():
		p.publish(sprints.Sealed{})
	case state.AwaitsPull(""):
		p.attend("", state.Tip)
	case state.Purpose != sprints.ForSprint || state.Tag != "":
		p.record(sprints.Closed{Tag: state.Tag})
	default:
		p.record(sprints.Closed{Tag: p.hash()})
	}
}

func (p *player) publish(facts ...sprints.Fact) {
	p.record(sprints.Documented{From: p.state.Tip, Commit: p.hash()})
	p.record(facts...)
}

func (p *player) runWaves() {
	switch state := p.state; {
	case p.chance(0.05):
		p.record(sprints.Prepared{}, sprints.Resumed{})
	case len(state.Dispatch(nil)) == 0 && slices.ContainsFunc(state.Stories, state.Runnable):
		p.halt(sprints.CauseBudget, estimate.Shortfall(state, roles.Implementer))
	default:
		p.pool = lanes
		p.schedule()
	}
}

func (p *player) halt(cause sprints.Cause, detail string) {
	p.record(sprints.Halted{Stop: sprints.Stop{Cause: cause, Detail: detail}})
}

func (p *player) block(cause sprints.Cause, role roles.Role, story backlog.StoryID) {
	p.record(sprints.Blocked{Stop: sprints.Stop{Cause: cause, Role: role, Story: story, Detail: "Which way?"}})
}
