package sprinttest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func (p *player) calling(story backlog.StoryID) bool {
	return slices.ContainsFunc(p.state.Calls.Running, func(call calls.Call) bool { return call.Story == story })
}

// ask reports whether the assignee has given a usable reply. If not, it calls the
// agent, waits or stops.
func (p *player) ask(role roles.Role, story backlog.StoryID) bool {
	request := p.state.Request(calls.Assignee{Role: role, Story: story})
	lack := "it has no verdict"
	if strings.Join(request.Thread(request.Assignee).Replies(), "") != "" {
		lack = ""
	}
	next := request.Next(lack, p.now())
	switch stop := sprints.StopFor(request.Assignee, next); {
	case next.Action == calls.Ask, next.Action == calls.Nudge:
		p.startCall(request.Assignee, next)
	case stop == nil:
	case stop.Halts():
		p.halt(stop.Cause, stop.Detail)
	case !p.calling(story):
		// The rest of the panel has finished.
		p.block(stop.Cause, role, story)
	}
	return next.Action == calls.Answered
}

func (p *player) startCall(assignee calls.Assignee, next calls.Decision) {
	if len(p.state.Calls.Running) >= p.state.Config.MaxJobs {
		return
	}
	call := sprints.CallStarted{
		ID: calls.ID(fmt.Sprint(p.state.Calls.Count + 1)), Assignee: assignee, Agent: next.Route.Name,
		Commit: p.state.Tip, Nudge: next.Action == calls.Nudge,
		Assignment: p.state.Assignment(assignee), Inbox: messages.ID(len(p.state.Messages)),
		LimitUSD: p.state.Request(assignee).Limit(next.Route.Name),
	}
	if story := p.state.Story(assignee.Story); story != nil && story.Released() {
		call.Commit = story.Round().Head
	}
	p.limits[call.ID] = next.LimitUSD
	p.record(call)
}

func (p *player) outcome() calls.Outcome {
	if p.unlucky(0.15) {
		return oneOf(p, calls.Failed, calls.Failed, calls.Failed, calls.TimedOut, calls.RateLimited, calls.OverLimit)
	}
	return calls.Replied
}

func (p *player) finishCall(call calls.Call, outcome calls.Outcome) {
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
		p.record(sprints.RecountFacts(p.state, call.ID, []calls.Usage{p.usage(call)})...)
	}
	if p.unlucky(0.04) && p.state.Wanted(call.Start) {
		p.record(sprints.OutboxFacts(p.state, call.Assignee, []messages.Draft{p.draft(), p.draft()}[:1+p.IntN(2)])...)
	}
}

func (p *player) usage(call calls.Call) calls.Usage {
	most := call.Role.Profile().UsualUSD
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
