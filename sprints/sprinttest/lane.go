package sprinttest

import "github.com/scrum-cli/scrum/sprints"

// lane takes a story's next step.
func (p *player) lane(story *sprints.Story) {
	if p.state.Overtaken(story) && !p.calling(story.ID) {
		p.sendBack(story, sprints.StepSteer)
		return
	}
	switch story.Step() {
	case sprints.StepQueued, sprints.StepRework:
		p.open(story)
	case sprints.StepRevert:
		p.revert(story)
	case sprints.StepImplement:
		p.implement(story)
	case sprints.StepCheck:
		if p.check(story.ID, story.Round().Claim.Product) {
			p.record(sprints.ChecksPassed{Story: story.ID})
			return
		}
		p.sendBack(story, sprints.StepCheck)
	case sprints.StepProve:
		p.prove(story)
	case sprints.StepVerify:
		p.verify(story)
	case sprints.StepCritique:
		p.critique(story)
	case sprints.StepPanel:
		p.convene(story)
	case sprints.StepLand:
		p.land(story)
	default:
		p.fail("%s is runnable at the step %q", story.ID, story.Step())
	}
}

func (p *player) sendBack(story *sprints.Story, step sprints.Step) {
	p.record(sprints.SentBack{Story: story.ID, Setback: sprints.Setback{Step: step, Reason: "It failed.\n\n" + prose(string(sprints.Verifier), sprints.Fail)}})
}

func (p *player) open(story *sprints.Story) {
	switch {
	case story.AttemptsLeft(p.state.Config.MaxAttempts) > 0 && !story.Stalled():
		p.record(sprints.RoundOpened{Story: story.ID})
	case story.Round().Setback.Step == sprints.StepAudit:
		p.block(sprints.CauseExhausted, sprints.Auditor, story.ID)
	default:
		p.block(sprints.CauseExhausted, "", story.ID)
	}
}

func (p *player) revert(story *sprints.Story) {
	p.record(sprints.RoundOpened{Story: story.ID})
	if p.unlucky(0.4) {
		p.sendBack(story, sprints.StepRevert)
		return
	}
	p.record(sprints.Claimed{Story: story.ID, Claim: sprints.Claim{Commit: p.hash(), Base: p.state.Tip, Product: p.hash(), Verdict: sprints.Done}})
}

func (p *player) implement(story *sprints.Story) {
	if question := p.state.OpenQuestion(story); question != nil {
		if p.ask(sprints.Role(question.To), story.ID) {
			p.record(p.state.Replying(*question, "Use tabs.", !p.unlucky(0.3))...)
		}
		return
	}
	if !p.ask(sprints.Implementer, story.ID) {
		return
	}
	claim := sprints.Claim{Commit: story.Round().Head, Base: p.state.Tip, Product: p.hash(), Verdict: sprints.Done}
	if earlier := story.Earlier(); len(earlier) > 0 && earlier[len(earlier)-1].Claim != nil && p.unlucky(0.5) {
		claim.Product = earlier[len(earlier)-1].Claim.Product
	}
	if p.unlucky(0.1) {
		claim.Verdict = oneOf(p, sprints.Partial, sprints.Stuck)
	}
	claim.Report = prose(sprints.Implementer.Signature(story.ID), claim.Verdict)
	p.record(sprints.Claimed{Story: story.ID, Claim: claim})
	if claim.Verdict != sprints.Done || p.unlucky(0.05) {
		p.sendBack(story, sprints.StepClaim)
	}
	if claim.Verdict == sprints.Stuck {
		p.block(sprints.CauseStoryBlocked, sprints.Implementer, story.ID)
	}
}

// check runs the checks on a product tree, unless it has passed them.
func (p *player) check(story sprints.StoryID, product sprints.Hash) bool {
	if _, green := p.state.Green(product); green {
		return true
	}
	var results sprints.CheckResults
	checks := p.state.Config.Checks
	if p.state.Config.ChecksRemotely() {
		checks = sprints.Checks{{Name: "ci", Command: "CI: a job"}}
	}
	for _, check := range checks {
		result := sprints.CheckResult{Check: check, Flaky: p.unlucky(0.05), Output: "```\nok"}
		if p.unlucky(0.05) {
			result.Exit = 1
		}
		if results = append(results, result); result.Exit != 0 {
			break
		}
	}
	p.record(sprints.Checked{Story: story, Product: product, Results: results, Busy: 1})
	return results.Passed()
}

func (p *player) prove(story *sprints.Story) {
	declaring := len(p.state.Thread(sprints.Seat{Role: sprints.TechLead, Story: story.ID})) > 0
	switch {
	case story.Round().Declaration == nil && (declaring || p.chance(0.15)):
		if p.ask(sprints.TechLead, story.ID) {
			p.record(sprints.ChangesDeclared{Story: story.ID, Declaration: sprints.Declaration{Requests: []string{"a_test.go"}, Granted: []string{"a_test.go"}}})
		}
	case p.unlucky(0.08):
		p.record(sprints.Proved{Story: story.ID, Proof: sprints.Proof{Strength: sprints.ProofNone, Refusal: "No test fails."}})
		p.sendBack(story, sprints.StepProve)
	default:
		strength := oneOf(p, sprints.ProofAssertion, sprints.ProofCompile, sprints.ProofUnproved, sprints.ProofNotOwed)
		p.record(sprints.Proved{Story: story.ID, Proof: sprints.Proof{
			Strength: strength, RedToGreen: p.maybe("TestNew"), PassAnyway: p.maybe("TestOld"), Declared: p.maybe("a_test.go"),
			Undeclared: p.maybe("b_test.go"), Outside: p.maybe("z.go"), Notes: p.maybe("The tests may be flaky."),
		}})
	}
}

func (p *player) maybe(item string) []string { return oneOf(p, nil, []string{item}) }

func (p *player) land(story *sprints.Story) {
	if !story.Output.IsCode() {
		p.publish(sprints.ReportFiled{Story: story.ID})
		return
	}
	claim := story.Round().Claim
	if p.state.AwaitsPull(story.ID) {
		p.attend(story.ID, claim.Commit)
		return
	}
	merge := sprints.Merge{Story: story.ID, From: p.state.Tip, Work: claim.Commit, Commit: p.hash(), Product: claim.Product}
	if claim.Base != p.state.Tip {
		merge.Product = p.hash()
	}
	if p.unlucky(0.05) {
		p.record(sprints.SentBack{Story: story.ID, Setback: sprints.Setback{Step: sprints.StepLand, Reason: "It conflicts.", Conflicts: []string{"main.go"}}})
		return
	}
	if !p.check(story.ID, merge.Product) {
		p.sendBack(story, sprints.StepLand)
		return
	}
	p.record(sprints.Landed{Merge: merge})
}
