package sprinttest

import (
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func (p *player) audit() {
	if !p.ask(roles.Auditor, "") {
		return
	}
	state := p.state
	audit := p.newAudit()
	if signingOff := len(state.Calls.Thread(calls.Assignee{Role: roles.ProductOwner})) > 0; signingOff || p.unlucky(0.15) {
		if !p.ask(roles.ProductOwner, "") {
			return
		}
		audit.Creep = []verdicts.Remark{p.remark()}
		audit.SignOff = &sprints.SignOff{Verdict: oneOf(p, verdicts.Approved, verdicts.Rejected), Report: "So be it."}
	}
	_, facts := sprints.ConcludeAudit(state, audit)
	p.publish(facts...)
}

func (p *player) newAudit() sprints.Audit {
	audit := sprints.Audit{Product: p.state.Product, Line: oneOf(p, verdicts.Pass, verdicts.PassWithNotes)}
	if p.unlucky(0.1) {
		audit.Line = oneOf(p, verdicts.Fail, verdicts.Inconclusive)
	}
	audit.Report = prose(string(roles.Auditor), audit.Line)
	for _, id := range sprints.CriterionIDs(p.state.Stories.Delivered()...) {
		ruling := verdicts.Ruling{Criterion: id, Verdict: verdicts.Delivered, Evidence: "ran | it"}
		if p.unlucky(0.1) {
			ruling.Verdict = oneOf(p, verdicts.DeliveredNoTest, verdicts.Ambiguous, verdicts.Missed, verdicts.Drift, verdicts.Partial, verdicts.Inconclusive, "")
		}
		if ruling.Verdict != "" {
			audit.Rulings = append(audit.Rulings, ruling)
		}
	}
	if p.unlucky(0.05) || len(p.state.Audit().Lanes) > 0 && p.chance(0.5) {
		audit.Lanes = []sprints.NewLane{{Kind: backlog.Fix, Title: "Log | it", Criterion: "It is logged."}}
	}
	audit.FollowUps = p.maybe("Cache the export.")
	if p.unlucky(0.08) {
		audit.Violations = []verdicts.Remark{p.remark()}
	}
	return audit
}

func (p *player) remark() verdicts.Remark {
	return verdicts.Remark{Story: oneOf(p, append(p.state.Stories.IDs(), "")...), Text: "a flag that nobody asked for"}
}
