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

func (p *player) sendBack(story *sprints.Story, step pipeline.Step) {
	p.record(sprints.SentBack{Story: story.ID, Rejection: pipeline.Rejection{Step: step, Reason: "It failed.\n\n" + prose(string(roles.Verifier), verdicts.Fail)}})
}

func (p *player) revert(story *sprints.Story) {
	p.record(sprints.RoundOpened{Story: story.ID})
	if p.unlucky(0.4) {
		p.sendBack(story, pipeline.StepRevert)
		return
	}
	p.record(sprints.Claimed{Story: story.ID, Claim: pipeline.Claim{Commit: p.hash(), Base: p.state.Tip, Product: p.hash(), Verdict: verdicts.Done}})
}

func (p *player) consult(story *sprints.Story) {
	if question := p.state.Messages.OpenQuestion(story); p.ask(roles.Role(question.To), story.ID) {
		p.record(sprints.ReplyFacts(p.state, *question, "Use tabs.", !p.unlucky(0.3))...)
	}
}

func (p *player) implement(story *sprints.Story) {
	byUser := story.Round().ByUser
	if !byUser && !p.ask(roles.Implementer, story.ID) {
		return
	}
	claim := pipeline.Claim{Commit: story.Round().Head, Base: p.state.Tip, Product: p.hash(), Verdict: verdicts.Done}
	if earlier := story.Earlier(); len(earlier) > 0 && earlier[len(earlier)-1].Claim != nil && p.unlucky(0.5) {
		claim.Product = earlier[len(earlier)-1].Claim.Product
	}
	if !byUser && p.unlucky(0.1) {
		claim.Verdict = oneOf(p, verdicts.Partial, verdicts.Stuck)
	}
	if reviewed, found := p.state.Story(story.ID).ReviewedRound(); found && p.chance(0.8) {
		claim.Resolves = &pipeline.Resolution{Reviewed: reviewed.Claim.Commit, Automatic: p.chance(0.3)}
	}
	claim.Report = prose(roles.Implementer.Signature(story.ID), claim.Verdict)
	p.record(sprints.HandIn(story, claim, "Which way?")...)
	if claim.Verdict == verdicts.Done && p.unlucky(0.05) {
		p.sendBack(story, pipeline.StepClaim)
	}
}

// check runs the checks on a product tree, unless it has passed them.
func (p *player) check(story backlog.StoryID, product sprints.Hash) bool {
	if _, green := p.state.Green(product); green {
		return true
	}
	var results pipeline.CheckResults
	checks := p.state.Config.Checks
	if p.state.Config.ChecksRemotely() {
		checks = config.Checks{{Name: "ci", Command: "CI: a job"}}
	}
	for _, check := range checks {
		result := pipeline.CheckResult{Check: check, Flaky: p.unlucky(0.05), Output: "```\nok"}
		if p.unlucky(0.05) {
			result.Exit = 1
		}
		results = append(results, result)
		if result.Exit != 0 {
			break
		}
	}
	p.record(sprints.Checked{Story: story, Product: product, Results: results, Busy: 1})
	return results.Passed()
}

func (p *player) prove(story *sprints.Story) {
	declaring := len(p.state.Calls.Thread(calls.Assignee{Role: roles.TechLead, Story: story.ID})) > 0
	switch {
	case story.Round().Declaration == nil && (declaring || p.chance(0.15)):
		if p.ask(roles.TechLead, story.ID) {
			p.record(sprints.ChangesDeclared{Story: story.ID, Declaration: pipeline.Declaration{Requests: []string{"a_test.go"}, Granted: []string{"a_test.go"}}})
		}
	case p.unlucky(0.08):
		p.conclude(story, sprints.Proved{Story: story.ID, Proof: pipeline.Proof{Strength: pipeline.ProofNone, Refusal: "No test fails."}})
	default:
		strength := oneOf(p, pipeline.ProofAssertion, pipeline.ProofCompile, pipeline.ProofUnproved, pipeline.ProofNotOwed)
		var suspicions []pipeline.Suspicion
		if p.unlucky(0.1) {
			suspicions = []pipeline.Suspicion{{Path: "a.go", Line: 3, Text: "detects the test runner"}}
		}
		p.record(sprints.Proved{Story: story.ID, Proof: pipeline.Proof{
			Suspicions: suspicions, Strength: strength, RedToGreen: p.maybe("TestNew"), PassAnyway: p.maybe("TestOld"), Declared: p.maybe("a_test.go"),
			Undeclared: p.maybe("b_test.go"), Outside: p.maybe("z.go"), Notes: p.maybe("The tests may be flaky."),
		}})
	}
}

func (p *player) maybe(item string) []string { return oneOf(p, nil, []string{item}) }

func (p *player) land(story *sprints.Story) {
	claim := story.Round().Claim
	merge := sprints.Merge{Story: story.ID, From: p.state.Tip, Work: claim.Commit, Commit: p.hash(), Product: claim.Product}
	if claim.Base != p.state.Tip {
		merge.Product = p.hash()
	}
	if overtaken := p.state.Overtaken(story); p.unlucky(0.05) || overtaken && p.unlucky(0.3) {
		rejection := pipeline.Rejection{Step: pipeline.StepLand, Reason: "It conflicts.", Conflicts: []string{"main.go"}, Overtaken: overtaken}
		p.record(sprints.SentBack{Story: story.ID, Rejection: rejection})
		return
	}
	if !p.check(story.ID, merge.Product) {
		p.sendBack(story, pipeline.StepLand)
		return
	}
	p.record(sprints.Landed{Merge: merge})
}
