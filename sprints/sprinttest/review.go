package sprinttest

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func (p *player) verify(story *sprints.Story) {
	if !p.ask(roles.Verifier, story.ID) {
		return
	}
	if p.unlucky(0.03) {
		p.block(sprints.CauseCouldNotRule, roles.Verifier, story.ID)
		return
	}
	review := pipeline.Review{Role: roles.Verifier, Verdict: p.passOrFail(0.04), Docs: verdicts.Ruling{Verdict: oneOf(p, "", verdicts.DocsUpdated, verdicts.DocsMissing)}}
	for _, criterion := range story.Criteria[p.IntN(2):] {
		review.Rulings = append(review.Rulings, verdicts.Ruling{Criterion: criterion.ID, Verdict: p.passOrFail(0.04), Evidence: "ran it"})
	}
	if p.chance(0.5) && story.Round().Pipeline.StepOf(roles.Verifier).Probe {
		p.record(sprints.Probed{Story: story.ID, Probe: pipeline.Probe{Mutants: []pipeline.Mutant{{Path: "a.go", Line: 3, Change: "== became !=", Noticed: p.chance(0.7)}}}})
	}
	if !p.review(story, review) {
		p.sendBack(story, pipeline.StepVerify)
	}
}

func (p *player) critique(story *sprints.Story) {
	if !p.ask(roles.Critic, story.ID) {
		return
	}
	review := pipeline.Review{Role: roles.Critic, Verdict: verdicts.Clean}
	if p.unlucky(0.2) {
		review.Verdict, review.Worst = verdicts.HasFindings, oneOf(p, verdicts.Critical, verdicts.High, verdicts.Medium, verdicts.Low)
		review.Findings = []verdicts.Finding{{Severity: review.Worst, Text: "a.go:3 — it leaks"}}
	}
	if !p.review(story, review) {
		p.sendBack(story, pipeline.StepCritique)
	}
}

func (p *player) review(story *sprints.Story, review pipeline.Review) (passes bool) {
	review.Report = prose(string(review.Role), review.Verdict)
	p.record(sprints.Reviewed{Story: story.ID, Review: review})
	return review.Passes()
}

func (p *player) passOrFail(chanceOfFail float64) verdicts.Verdict {
	if p.unlucky(chanceOfFail) {
		return verdicts.Fail
	}
	return verdicts.Pass
}

// convene has one member of the panel take a step, or counts the votes.
func (p *player) convene(story *sprints.Story) {
	missing := slices.DeleteFunc(roles.Panel(), func(role roles.Role) bool { return story.Round().Review(role) != nil })
	if len(missing) == 0 {
		p.count(story)
		return
	}
	if story.Round().Pipeline.Caller(missing[0]) == roles.LeanPanel {
		p.voteLean(story)
		return
	}
	before := len(p.events)
	for _, i := range p.Perm(len(missing)) {
		if p.ask(missing[i], story.ID) {
			p.review(story, p.vote(missing[i], story.Round().Votes()))
		}
		if len(p.events) > before {
			return
		}
	}
}

func (p *player) voteLean(story *sprints.Story) {
	if !p.ask(roles.LeanPanel, story.ID) {
		return
	}
	voted := sprints.LeanVoted{Story: story.ID, Report: prose(string(roles.LeanPanel), verdicts.Done)}
	for _, role := range roles.Panel() {
		voted.Votes = append(voted.Votes, p.vote(role, voted.Votes))
	}
	p.record(voted)
}

// vote tends to follow a first one without confidence, or no panel would ever be inconclusive.
func (p *player) vote(role roles.Role, earlier []pipeline.Review) pipeline.Review {
	vote := pipeline.Review{Role: role, Verdict: p.passOrFail(0.15), Confidence: verdicts.Certain / 10 * verdicts.Confidence(p.IntN(11))}
	if len(earlier) > 0 && earlier[0].Confidence == 0 && p.unlucky(0.6) {
		vote.Confidence = 0
	}
	return vote
}

func (p *player) reviewMode() config.ReviewMode {
	return oneOf(p, config.FullReview, config.FullReview, config.LeanReview)
}

func (p *player) count(story *sprints.Story) {
	tally, _ := story.Round().Count()
	p.record(sprints.PanelRuled{Story: story.ID, Tally: tally})
	switch tally.Verdict {
	case verdicts.Fail:
		p.sendBack(story, pipeline.StepPanel)
	case verdicts.Escalate:
		p.block(sprints.CauseEscalated, "", story.ID)
	case verdicts.Inconclusive:
		p.block(sprints.CauseCouldNotRule, "", story.ID)
	}
}
