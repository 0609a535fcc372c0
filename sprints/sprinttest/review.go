package sprinttest

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints"
)

func (p *player) verify(story *sprints.Story) {
	if !p.ask(sprints.Verifier, story.ID) {
		return
	}
	if p.unlucky(0.03) {
		p.block(sprints.CauseCouldNotRule, sprints.Verifier, story.ID)
		return
	}
	review := sprints.Review{Role: sprints.Verifier, Verdict: p.passOrFail(0.04), Docs: sprints.Ruling{Verdict: oneOf(p, "", sprints.DocsUpdated, sprints.DocsMissing)}}
	for _, criterion := range story.Criteria[p.IntN(2):] {
		review.Rulings = append(review.Rulings, sprints.Ruling{Criterion: criterion.ID, Verdict: p.passOrFail(0.04), Evidence: "ran it"})
	}
	if p.chance(0.5) {
		p.record(sprints.Probed{Story: story.ID, Probe: sprints.Probe{Mutants: []sprints.Mutant{{Path: "a.go", Line: 3, Change: "== became !=", Noticed: p.chance(0.7)}}}})
	}
	if !p.review(story, review) {
		p.sendBack(story, sprints.StepVerify)
	}
}

func (p *player) critique(story *sprints.Story) {
	if !p.ask(sprints.Critic, story.ID) {
		return
	}
	review := sprints.Review{Role: sprints.Critic, Verdict: sprints.Clean}
	if p.unlucky(0.2) {
		review.Verdict, review.Worst = sprints.HasFindings, oneOf(p, sprints.Critical, sprints.High, sprints.Medium, sprints.Low)
		review.Findings = []sprints.Finding{{Severity: review.Worst, Text: "a.go:3 — it leaks"}}
	}
	if !p.review(story, review) {
		p.sendBack(story, sprints.StepCritique)
	}
}

func (p *player) review(story *sprints.Story, review sprints.Review) (passes bool) {
	review.Report = prose(string(review.Role), review.Verdict)
	p.record(sprints.Reviewed{Story: story.ID, Review: review})
	return review.Passes()
}

func (p *player) passOrFail(chanceOfFail float64) sprints.Verdict {
	if p.unlucky(chanceOfFail) {
		return sprints.Fail
	}
	return sprints.Pass
}

// convene has one member of the panel take a step, or counts the votes.
func (p *player) convene(story *sprints.Story) {
	missing := slices.DeleteFunc(sprints.Panel(), func(role sprints.Role) bool { return story.Round().Review(role) != nil })
	if len(missing) == 0 {
		p.count(story)
		return
	}
	if p.state.ReviewModeOf(story) == sprints.LeanReview {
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
	if !p.ask(sprints.LeanPanel, story.ID) {
		return
	}
	voted := sprints.LeanVoted{Story: story.ID, Report: prose(string(sprints.LeanPanel), sprints.Done)}
	for _, role := range sprints.Panel() {
		voted.Votes = append(voted.Votes, p.vote(role, voted.Votes))
	}
	p.record(voted)
}

// vote tends to follow a first one without confidence, or no panel would ever be inconclusive.
func (p *player) vote(role sprints.Role, earlier []sprints.Review) sprints.Review {
	vote := sprints.Review{Role: role, Verdict: p.passOrFail(0.15), Confidence: sprints.Certain / 10 * sprints.Confidence(p.IntN(11))}
	if len(earlier) > 0 && earlier[0].Confidence == 0 && p.unlucky(0.6) {
		vote.Confidence = 0
	}
	return vote
}

func (p *player) reviewMode() sprints.ReviewMode {
	return oneOf(p, sprints.FullReview, sprints.FullReview, sprints.LeanReview)
}

func (p *player) count(story *sprints.Story) {
	tally := sprints.Count(story.Round().Votes())
	p.record(sprints.PanelRuled{Story: story.ID, Tally: tally})
	switch tally.Verdict {
	case sprints.Fail:
		p.sendBack(story, sprints.StepPanel)
	case sprints.Escalate:
		p.block(sprints.CauseEscalated, "", story.ID)
	case sprints.Inconclusive:
		p.block(sprints.CauseCouldNotRule, "", story.ID)
	}
}
