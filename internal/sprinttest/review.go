package sprinttest

import (
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// judge has one of the steps that are ready, or one of their reviewers, take a step.
func (p *player) judge(story *sprints.Story) {
	round := story.Round()
	before := len(p.events)
	callers := round.CallsFor(round.Ready()...)
	for _, i := range p.Perm(len(callers)) {
		if len(p.events) == before && p.ask(callers[i], story.ID) {
			p.review(story, callers[i])
		}
	}
	switch step := round.Step(); {
	case len(callers) > 0, p.calling(story.ID):
	case step == pipeline.StepProve:
		p.prove(story)
	case step != pipeline.StepCheck:
		p.conclude(story)
	case p.check(story.ID, round.Claim.Product):
		p.record(sprints.AfterChecks(story, p.retests(story))...)
	default:
		p.sendBack(story, step)
	}
}

func (p *player) retests(story *sprints.Story) (runs []pipeline.Retest) {
	for _, r := range story.OpenReproductions() {
		run := pipeline.Retest{ID: r.ID, Dispute: oneOf(p, "", "", "", "It tests the wrong thing.")}
		if p.unlucky(0.5) {
			run.Exit, run.Output = 1, "```\nit still leaks"
		}
		runs = append(runs, run)
	}
	return runs
}

func (p *player) conclude(story *sprints.Story, results ...sprints.Fact) {
	p.decided(sprints.Conclude(p.state, story, results...))
}

// review makes up a reviewer's report.
func (p *player) review(story *sprints.Story, role roles.Role) {
	round := story.Round()
	var review pipeline.Review
	switch role.Profile().Review {
	case roles.Rulings:
		if p.unlucky(0.03) && !p.calling(story.ID) {
			p.block(sprints.CauseCouldNotRule, role, story.ID)
			return
		}
		review = p.rulings(story)
	case roles.Findings:
		review = p.findings()
	case roles.Vote:
		review = p.vote(role, round.Votes())
	case roles.Votes:
		voted := sprints.LeanVoted{Story: story.ID, Report: prose(string(role), verdicts.Done)}
		for _, voter := range round.Pipeline.Calls[role] {
			voted.Votes = append(voted.Votes, p.vote(voter, voted.Votes))
		}
		p.conclude(story, voted)
		return
	}
	review.Role, review.Report = role, prose(string(role), review.Verdict)
	if round.Pipeline.StepOf(role).Probe && p.chance(0.5) {
		p.record(sprints.Probed{Story: story.ID, Probe: pipeline.Probe{Mutants: []pipeline.Mutant{{Path: "a.go", Line: 3, Change: "== became !=", Noticed: p.chance(0.7)}}}})
	}
	p.conclude(story, sprints.Reviewed{Story: story.ID, Review: review})
}

func (p *player) rulings(story *sprints.Story) pipeline.Review {
	review := pipeline.Review{Verdict: p.passOrFail(0.04), Docs: verdicts.Ruling{Verdict: oneOf(p, "", verdicts.DocsUpdated, verdicts.DocsMissing)}}
	for _, criterion := range story.Criteria[p.IntN(2):] {
		review.Rulings = append(review.Rulings, verdicts.Ruling{Criterion: criterion.ID, Verdict: p.passOrFail(0.04), Evidence: "ran it"})
	}
	if story.Output.IsCode() && p.unlucky(0.04) {
		return p.withFinding(review)
	}
	return review
}

func (p *player) findings() pipeline.Review {
	if !p.unlucky(0.2) {
		return pipeline.Review{Verdict: verdicts.Clean}
	}
	return p.withFinding(pipeline.Review{Verdict: verdicts.HasFindings})
}

func (p *player) withFinding(review pipeline.Review) pipeline.Review {
	review.Worst = oneOf(p, verdicts.Critical, verdicts.High, verdicts.Medium, verdicts.Low)
	finding := verdicts.Finding{Severity: review.Worst, Text: "a.go:3 — it leaks"}
	if p.chance(0.8) && !p.state.Config.ChecksRemotely() {
		outcome := oneOf(p, verdicts.ReproConfirmed, verdicts.ReproConfirmed, verdicts.ReproConfirmed, verdicts.ReproPassed, verdicts.ReproCannotRun)
		finding.Repro = verdicts.Repro{Command: "./leak | grep -q `none`", Outcome: outcome, Output: "it leaks"}
	}
	review.Findings = []verdicts.Finding{finding}
	return review
}

func (p *player) passOrFail(chanceOfFail float64) verdicts.Verdict {
	if p.unlucky(chanceOfFail) {
		return verdicts.Fail
	}
	return verdicts.Pass
}

// vote tends to follow a first one without confidence, or no panel would ever be inconclusive.
func (p *player) vote(role roles.Role, earlier []pipeline.Review) pipeline.Review {
	vote := pipeline.Review{Role: role, Verdict: p.passOrFail(0.15), Confidence: verdicts.Certain / 10 * verdicts.Confidence(p.IntN(11))}
	if len(earlier) > 0 && earlier[0].Confidence == 0 && p.unlucky(0.6) {
		vote.Confidence = 0
	}
	if p.unlucky(0.03) {
		return p.withFinding(vote)
	}
	return vote
}

func (p *player) reviewMode() config.ReviewMode {
	return oneOf(p, config.FullReview, config.FullReview, config.LeanReview)
}

// open starts a journal, now and then under rules in which all the reviewers judge at once.
func (p *player) open(params sprints.Params) sprints.Opened {
	opened := sprints.Open(params)
	if p.chance(0.8) {
		return opened
	}
	for _, depth := range pipeline.Depths() {
		for i, rule := range opened.Rules.Pipelines[depth].Steps {
			if len(rule.Verdicts) > 0 {
				opened.Rules.Pipelines[depth].Steps[i].After = []pipeline.Step{pipeline.StepProve}
			}
		}
	}
	return opened
}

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
