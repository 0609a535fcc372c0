package sprinttest

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// disturb may interrupt the sprint, as a user or a crash can at any time.
func (p *player) disturb() {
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
	case p.unlucky(0.003):
		p.try(sprints.UpdateAsked{})
	case p.unlucky(0.02), p.state.Stops.Halt() != nil && p.unlucky(0.3):
		p.replan()
	case len(p.active) == 0 && p.unlucky(0.1) && len(p.state.Releasable()) > 0:
		p.try(sprints.StoriesReleased{Stories: p.state.Releasable()})
	case p.state.PlanOutdated() && p.chance(0.2):
		p.publish(sprints.PlanUpdated{Changes: len(p.state.Changes)})
	case len(questions) > 0 && p.chance(0.03):
		p.answer(oneOf(p, questions...))
	case len(p.state.Stories) > 0 && (p.unlucky(0.002) || p.state.Reviewed && p.unlucky(0.03)):
		p.try(sprints.Answered{Story: oneOf(p, p.state.Stories.IDs()...), Choice: sprints.Drop})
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
	p.target = sprints.Target{PlanOnly: p.chance(0.05) && p.state.IsSprint()}
	p.record(sprints.Resumed{})
}

// lift takes one of the next steps that the user is offered.
func (p *player) lift(stop sprints.Stop) {
	settings := p.state.Settings
	if p.unlucky(0.2) {
		p.control()
		if p.state.Standstill() == nil || *p.state.Standstill() != stop {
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
	if stop.Cause == sprints.CauseTakenOver && !p.state.NeedsBacklog() && p.chance(0.7) {
		p.record(sprints.StoryHandedIn{Story: stop.Story, Commit: p.hash()})
		return
	}
	answer := sprints.Answered{Story: stop.Story, Choice: oneOf(p, choices[0], oneOf(p, choices...)), Text: "Go on.\n```"}
	if sprints.GivesBack(p.state, answer) {
		answer.Work = oneOf(p, "", p.hash())
	}
	facts, err := sprints.AnswerFacts(p.state, answer)
	if err != nil && answer.Choice == sprints.Drop {
		// A story whose only landing is a merge cannot be dropped.
		return
	}
	if err == nil {
		_, err = p.state.After(facts...)
	}
	if err != nil && stop.Cause == sprints.CauseGate {
		// Only a backlog that the user wrote fails a gate that no agent may fix.
		p.record(sprints.BacklogEdited{Backlog: p.editedBacklog()})
		return
	}
	p.record(facts...)
}

func (p *player) measure(due []gates.Gate) {
	if !p.ask(roles.GateMeasurer, "") {
		return
	}
	p.record(sprints.MeasurementFacts(due, p.measurements(due).Measurements)...)
}

func (p *player) measurements(due []gates.Gate) (measured sprints.GatesMeasured) {
	stubborn := p.state.Stories.Iterations() > 0 && p.state.Stories.Iterations() <= sprints.MaxIterations
	for _, gate := range due {
		m := p.state.Gates().Blank(gate, "")
		m.Value, m.Evidence = new(100.0), "ran | it"
		if gate.Bound.Most {
			m.Value = new(0.0)
		}
		switch {
		case p.unlucky(0.02):
			m.Value, m.Waived = nil, gate.ID == gates.Errors
		case p.unlucky(0.04), !p.state.Phase.After(phases.Design) && p.unlucky(0.15), gate.ID == gates.Match && (p.unlucky(0.1) || stubborn && p.chance(0.85)):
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
	switch p.IntN(13) {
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
		p.try(sprints.StoryRecalled{Story: id, Hold: state.Stops.Halt() == nil, Reason: reason})
	case 4:
		p.try(sprints.StoryResolved{Story: id, To: oneOf(p, sprints.LaneCompleted, sprints.LaneCancelled), Reason: reason})
	case 9:
		p.try(sprints.StoryTaken{Story: id, Branch: "by-hand", Reason: oneOf(p, "", reason)})
	case 10:
		p.try(sprints.StoryHandedIn{Story: id, Commit: p.hash(), Report: reason})
	case 6:
		assignee := calls.Assignee{Role: oneOf(p, roles.Implementer, roles.Auditor), Story: oneOf(p, "", id)}
		p.try(sprints.Rerouted{Assignee: assignee, Choice: config.AgentChoice{Model: "larger"}, Reason: reason})
	case 7:
		binding := sprints.Binding{Path: "spec.md", Revision: string(p.hash()), Text: "# Spec\n```"}
		p.try(sprints.SpecRebound{Expected: cmp.Or(state.Binding.Revision, sprints.NoRevision), Binding: binding, Reason: reason})
	case 8:
		if facts, err := sprints.DeclineFacts(state, p.messageID(), reason); err == nil {
			p.try(facts...)
		}
	case 5:
		takeover := sprints.Takeover{From: "sprint-0", Number: 100 + len(state.Changes), Head: p.hash(), Work: p.hash()}
		if p.chance(0.5) {
			takeover.Merged, takeover.Completes = "A maintainer merged it", p.chance(0.5)
		}
		p.try(sprints.PullTakenOver{Story: id, Takeover: takeover, Reason: reason})
	default:
		draft := p.draft()
		if draft.ReplyTo == 0 {
			draft.To, draft.Story = messages.Party(roles.Implementer), id
		}
		if facts, _, err := sprints.SendFacts(state, messages.TheUser, draft); err == nil {
			p.try(facts...)
		}
	}
}

func (p *player) messageID() messages.ID {
	return messages.ID(len(p.state.Messages) - p.IntN(2))
}

func (p *player) draft() messages.Draft {
	draft := messages.Draft{Intent: oneOf(p, messages.IntentQuestion, messages.IntentInformation), Key: oneOf(p, "", "", "key"), Body: "Tabs or spaces?\n```"}
	if p.chance(0.3) {
		draft.ReplyTo = p.messageID()
		return draft
	}
	draft.To, draft.RequiresReply = oneOf(p, messages.TheUser, "tech-lead", "product-owner", "critic"), p.chance(0.6)
	return draft
}
