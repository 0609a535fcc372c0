package sprinttest

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// patience is how many useless replies, or failed calls, stop a seat.
const patience = 3

// usualCents is what each role reserves at first. A member of the panel reserves panelCents.
var usualCents = map[roles.Role]int{
	roles.ProductOwner: 30, roles.TechLead: 50, roles.Implementer: 200, roles.Verifier: 20,
	roles.Critic: 20, roles.Auditor: 80, roles.RetroWriter: 50, roles.Triager: 20, roles.GateMeasurer: 40, roles.LeanPanel: 30,
}

const panelCents = 10

func (p *player) calling(story backlog.StoryID) bool {
	return slices.ContainsFunc(p.state.Running, func(call sprints.Call) bool { return call.Story == story })
}

// ask reports whether the seat has given a usable reply. If not, it calls the
// agent, waits or stops.
func (p *player) ask(role roles.Role, story backlog.StoryID) bool {
	seat := calls.Assignee{Role: role, Story: story}
	useless, failures := 0, 0
	for _, call := range p.state.Thread(seat) {
		switch outcome := call.Result.Outcome; {
		case call.Result.Report != "":
			return true
		case outcome == calls.Replied:
			useless++
		case !outcome.CutShort():
			failures++
		}
	}
	switch {
	case slices.ContainsFunc(p.state.Running, func(call sprints.Call) bool { return call.Assignee == seat }):
	case useless < patience && failures < patience:
		p.startCall(seat, useless > 0)
	case p.calling(story):
		// The rest of the panel finishes first.
	case useless >= patience:
		p.block(sprints.CauseNoVerdict, role, story)
	default:
		p.block(sprints.CauseAgentFailed, role, story)
	}
	return false
}

func (p *player) startCall(seat calls.Assignee, nudge bool) {
	limit, funded := p.state.Fund(seat.Role)
	switch {
	case !funded && len(p.state.Running) == 0:
		p.halt(sprints.CauseBudget, p.state.Shortfall(seat.Role, estimate.Needs(p.state)))
	case funded && len(p.state.Running) < p.state.Config.MaxJobs:
		call := sprints.CallStarted{ID: calls.ID(fmt.Sprint(p.state.Calls + 1)), Assignee: seat, Agent: "agent", Commit: p.state.Tip, Nudge: nudge}
		call.Inbox = messages.ID(len(p.state.Messages))
		if story := p.state.Story(seat.Story); story != nil {
			if call.Assignment = story.Assignment; story.Released() {
				call.Commit = story.Round().Head
			}
		}
		p.limits[call.ID] = limit
		p.record(call)
	}
}

func (p *player) outcome() calls.Outcome {
	if p.unlucky(0.15) {
		return oneOf(p, calls.Failed, calls.Failed, calls.Failed, calls.TimedOut, calls.RateLimited, calls.OverLimit)
	}
	return calls.Replied
}

func (p *player) finishCall(call sprints.Call, outcome calls.Outcome) {
	result := calls.Result{Reply: calls.Reply{Outcome: outcome, Usage: p.usage(call), Elapsed: config.Duration(time.Second)}}
	switch {
	case outcome == calls.Replied && !p.unlucky(0.12):
		result.Report = "A report with a verdict."
	case outcome == calls.RateLimited:
		result.RetryAt = p.now()
	}
	if call.Role == roles.Implementer {
		result.Commit, result.Draft, result.Notes = p.hash(), oneOf(p, "", "", p.hash()), p.maybe("The agent stashed changes.")
	}
	p.record(sprints.CallFinished{ID: call.ID, Result: result, Busy: result.Elapsed})
	if p.spending == Unbounded && p.unlucky(0.02) {
		p.record(p.state.Recounting(call.ID, []calls.Usage{p.usage(call)})...)
	}
	if p.unlucky(0.04) && p.state.Wanted(call.CallStarted) {
		p.record(p.state.Posting(call.Assignee, []messages.Draft{p.letter(), p.letter()}[:1+p.IntN(2)])...)
	}
}

func (p *player) usage(call sprints.Call) calls.Usage {
	most := float64(max(usualCents[call.Role], panelCents)) / 100
	switch {
	case p.spending == WithinLimit && p.chance(0.2):
		most = p.limits[call.ID]
	case p.spending == Unbounded && p.chance(0.2):
		return calls.Usage{InputTokens: p.Int64N(20_000), OutputTokens: p.Int64N(2_000)}
	case p.spending == Unbounded:
		most *= 3
	}
	return calls.Usage{CostUSD: new(most * oneOf(p, 0, 0.25, 0.5, 1, 1))}
}
