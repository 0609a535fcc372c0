package sprinttest

import "github.com/scrum-cli/scrum/sprints"

func (p *player) audit() {
	if !p.ask(sprints.Auditor, "") {
		return
	}
	state := p.state
	audit := p.newAudit()
	if signingOff := len(state.Thread(sprints.Seat{Role: sprints.ProductOwner})) > 0; signingOff || p.unlucky(0.15) {
		if !p.ask(sprints.ProductOwner, "") {
			return
		}
		audit.Creep = []sprints.Remark{p.remark()}
		audit.SignOff = &sprints.SignOff{Verdict: oneOf(p, sprints.Approved, sprints.Rejected), Report: "So be it."}
	}
	audit.Verdict = state.Judge(audit)
	p.publish(sprints.Audited{Audit: audit})
	for _, story := range state.AtFault(audit) {
		p.sendBack(story, sprints.StepAudit)
	}
	p.record(state.Reentering(audit)...)
	if !audit.Passed() && len(state.AtFault(audit))+len(audit.Lanes) == 0 {
		p.block(sprints.CauseCouldNotRule, sprints.Auditor, "")
	}
}

func (p *player) newAudit() sprints.Audit {
	audit := sprints.Audit{Product: p.state.Product, Line: oneOf(p, sprints.Pass, sprints.PassWithNotes)}
	if p.unlucky(0.1) {
		audit.Line = oneOf(p, sprints.Fail, sprints.Inconclusive)
	}
	audit.Report = prose(string(sprints.Auditor), audit.Line)
	for _, id := range sprints.CriterionIDs(p.state.Delivered()...) {
		ruling := sprints.Ruling{Criterion: id, Verdict: sprints.Delivered, Evidence: "ran | it"}
		if p.unlucky(0.1) {
			ruling.Verdict = oneOf(p, sprints.DeliveredNoTest, sprints.Ambiguous, sprints.Missed, sprints.Drift, sprints.Partial, sprints.Inconclusive, "")
		}
		if ruling.Verdict != "" {
			audit.Rulings = append(audit.Rulings, ruling)
		}
	}
	if p.unlucky(0.05) || len(p.state.Audit().Lanes) > 0 && p.chance(0.5) {
		audit.Lanes = []sprints.NewLane{{Kind: sprints.Fix, Title: "Log | it", Criterion: "It is logged."}}
	}
	audit.FollowUps = p.maybe("Cache the export.")
	if p.unlucky(0.08) {
		audit.Violations = []sprints.Remark{p.remark()}
	}
	return audit
}

func (p *player) remark() sprints.Remark {
	return sprints.Remark{Story: oneOf(p, append(p.state.StoryIDs(), "")...), Text: "a flag that nobody asked for"}
}
