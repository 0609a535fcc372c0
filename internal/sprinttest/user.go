package sprinttest

import (
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// meddle is what may befall a sprint at any time.
func (p *player) meddle() {
	questions := p.state.Questions()
	switch {
	case p.unlucky(0.004):
		p.halt(oneOf(p, sprints.CausePaused, sprints.CausePhaseTimeout, sprints.CauseBranchMoved), "")
	case p.unlucky(0.005):
		p.crash()
	case p.unlucky(0.0002) && (!p.state.Sealed() || p.state.Delivery.On()):
		p.record(sprints.Aborted{Reason: "Never mind."})
	case p.unlucky(0.002):
		p.record(sprints.Noticed{Text: "A tag was set aside."})
		p.record(sprints.SetupDelayed{Detail: "ECONNRESET"})
	case p.unlucky(0.02), p.state.Stops.Halt() != nil && p.unlucky(0.3):
		p.replan()
	case len(p.active) == 0 && p.unlucky(0.1) && len(p.state.Releasable()) > 0:
		p.try(sprints.StoriesReleased{Stories: p.state.Releasable()})
	case p.state.PlanLags() && p.chance(0.2):
		p.publish(sprints.PlanUpdated{Changes: len(p.state.Changes)})
	case len(questions) > 0 && p.chance(0.03):
		p.answer(oneOf(p, questions...))
	case len(p.state.Stories) > 0 && (p.unlucky(0.002) || p.state.Reviewed && p.unlucky(0.03)):
		drop := sprints.Answered{Story: oneOf(p, p.state.Stories.IDs()...), Choice: sprints.Drop}
		if p.refusal(drop) == nil {
			p.record(drop)
		}
	}
}

func (p *player) crash() {
	for _, call := range p.state.Calls.Running {
		p.finishCall(call, oneOf(p, calls.Interrupted, calls.Interrupted, calls.Replied))
	}
	p.resume()
}

func (p *player) resume() {
	p.active = nil
	p.target = sprints.Target{PlanOnly: p.chance(0.05) && p.state.Purpose == sprints.ForSprint}
	p.record(sprints.Resumed{})
}

// lift takes one of the ways on that the user is told of.
func (p *player) lift(stop sprints.Stop) {
	settings := p.state.Settings
	if p.unlucky(0.2) {
		if p.control(); p.state.Standstill() == nil || *p.state.Standstill() != stop {
			p.resume()
			return
		}
	}
	switch {
	case stop.Cause == sprints.CauseApproval:
		p.approve()
	case stop.Cause.NeedsAnswer(), !stop.Halts() && p.chance(0.5):
		p.answer(stop)
	case stop.Cause == sprints.CauseBudget:
		budget := settings.Config.Budget
		p.record(sprints.Reconfigured{Settings: settings.WithFlags(config.Flags{Budget: config.Budget{USD: budget.USD*1.5 + 1, Tokens: budget.Tokens + 100_000}})})
	case stop.Cause == sprints.CausePhaseTimeout:
		settings.Config.Checks = config.Checks{{Name: config.TestCheck, Command: "make check"}}
		settings.Config.Parallel, settings.Config.MaxAttempts, settings.Config.Review = 1+p.IntN(4), 1+p.IntN(5), p.reviewMode()
		p.record(sprints.Reconfigured{Settings: settings})
	}
	if p.chance(0.03) || stop.Cause == sprints.CausePullClosed {
		p.redeliver()
	}
	p.resume()
	if stop.Cause == sprints.CauseBranchMoved {
		merge := sprints.Merge{From: p.state.Tip, Work: p.hash(), Commit: p.hash(), Product: p.hash()}
		if p.check("", merge.Product) {
			p.record(sprints.Adopted{Merge: merge})
		}
	}
}

// answer gives any of the answers that the stop offers, so each of them has to work.
func (p *player) answer(stop sprints.Stop) {
	choices := stop.Choices()
	if len(choices) == 0 {
		p.fail("no answer lifts %s", &stop)
		return
	}
	choice := oneOf(p, choices[0], oneOf(p, choices...))
	facts, err := sprints.Answering(p.state, sprints.Answered{Story: stop.Story, Choice: choice, Text: "Go on.\n```"})
	if err == nil {
		_, err = p.state.After(facts...)
	}
	if err != nil && stop.Cause == sprints.CauseGate {
		// Only a backlog that the user wrote fails a gate that no agent may mend.
		p.record(sprints.BacklogEdited{Backlog: p.editedBacklog()})
		return
	}
	p.record(facts...)
}
