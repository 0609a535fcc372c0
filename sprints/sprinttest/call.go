package sprinttest

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints"
)

// patience is how many useless replies, or failed calls, stop a seat.
const patience = 3

// usualCents is what each role reserves at first. A member of the panel reserves panelCents.
var usualCents = map[sprints.Role]int{
	sprints.ProductOwner: 30, sprints.TechLead: 50, sprints.Implementer: 200, sprints.Verifier: 20,
	sprints.Critic: 20, sprints.Auditor: 80, sprints.RetroWriter: 50, sprints.Triager: 20, sprints.GateMeasurer: 40, sprints.LeanPanel: 30,
}

const panelCents = 10

func (p *player) calling(story sprints.StoryID) bool {
	return slices.ContainsFunc(p.state.Running, func(call sprints.Call) bool { return call.Story == story })
}

// ask reports whether the seat has given a usable reply. If not, it calls the
// agent, waits or stops.
func (p *player) ask(role sprints.Role, story sprints.StoryID) bool {
	seat := sprints.Seat{Role: role, Story: story}
	useless, failures := 0, 0
	for _, call := range p.state.Thread(seat) {
		switch outcome := call.Result.Outcome; {
		case call.Result.Report != "":
			return true
		case outcome == sprints.Replied:
			useless++
		case !outcome.CutShort():
			failures++
		}
	}
	switch {
	case slices.ContainsFunc(p.state.Running, func(call sprints.Call) bool { return call.Seat == seat }):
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

func (p *player) startCall(seat sprints.Seat, nudge bool) {
	limit, funded := p.state.Fund(seat.Role)
	switch {
	case !funded && len(p.state.Running) == 0:
		p.halt(sprints.CauseBudget, p.state.Shortfall(seat.Role))
	case funded && len(p.state.Running) < p.state.Config.MaxJobs:
		call := sprints.CallStarted{ID: sprints.CallID(fmt.Sprint(p.state.Calls + 1)), Seat: seat, Agent: "agent", Commit: p.state.Tip, Nudge: nudge}
		call.Inbox = sprints.MessageID(len(p.state.Messages))
		if story := p.state.Story(seat.Story); story != nil {
			if call.Assignment = story.Assignment; story.Released() {
				call.Commit = story.Round().Head
			}
		}
		p.limits[call.ID] = limit
		p.record(call)
	}
}

func (p *player) outcome() sprints.Outcome {
	if p.unlucky(0.15) {
		return oneOf(p, sprints.Failed, sprints.Failed, sprints.Failed, sprints.TimedOut, sprints.RateLimited, sprints.OverLimit)
	}
	return sprints.Replied
}

func (p *player) finishCall(call sprints.Call, outcome sprints.Outcome) {
	result := sprints.CallResult{Reply: sprints.Reply{Outcome: outcome, Usage: p.usage(call), Elapsed: sprints.Duration(time.Second)}}
	switch {
	case outcome == sprints.Replied && !p.unlucky(0.12):
		result.Report = "A report with a verdict."
	case outcome == sprints.RateLimited:
		result.RetryAt = p.now()
	}
	if call.Role == sprints.Implementer {
		result.Commit, result.Draft, result.Notes = p.hash(), oneOf(p, "", "", p.hash()), p.maybe("The agent stashed changes.")
	}
	p.record(sprints.CallFinished{ID: call.ID, Result: result, Busy: result.Elapsed})
	if p.spending == Unbounded && p.unlucky(0.02) {
		p.record(p.state.Recounting(call.ID, []sprints.Usage{p.usage(call)})...)
	}
	if p.unlucky(0.04) && p.state.Wanted(call.CallStarted) {
		p.record(p.state.Posting(call.Seat, []sprints.Letter{p.letter(), p.letter()}[:1+p.IntN(2)])...)
	}
}

func (p *player) usage(call sprints.Call) sprints.Usage {
	most := float64(max(usualCents[call.Role], panelCents)) / 100
	switch {
	case p.spending == WithinLimit && p.chance(0.2):
		most = p.limits[call.ID]
	case p.spending == Unbounded && p.chance(0.2):
		return sprints.Usage{InputTokens: p.Int64N(20_000), OutputTokens: p.Int64N(2_000)}
	case p.spending == Unbounded:
		most *= 3
	}
	return sprints.Usage{CostUSD: new(most * oneOf(p, 0, 0.25, 0.5, 1, 1))}
}
