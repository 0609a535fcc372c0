package sprinttest

import (
	"fmt"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// begin opens the journal: a sprint with or without pull requests, or the fix of someone's.
func (p *player) begin() {
	params := p.params()
	delivery := sprints.Delivery{Mode: oneOf(p, sprints.SprintPull, sprints.StoryPulls), Head: params.Branch, Target: "main"}
	if p.chance(0.05) {
		params.ForkOf = "sprint-0"
		p.record(p.open(params))
		p.fork()
		return
	}
	if p.chance(0.5) {
		p.record(p.open(params))
		return
	}
	if p.chance(0.2) {
		params.Config.PR.Checks, delivery.Mode = config.RemoteChecks, sprints.StoryPulls
	}
	if p.chance(0.8) {
		p.record(p.open(params), sprints.DeliveryChosen{Delivery: delivery})
		return
	}
	params.ID, params.Purpose, params.BaseFailure = "pr-1", sprints.ForFix, nil
	p.record(p.open(params), sprints.DeliveryChosen{Delivery: delivery}, p.newPull(""), sprints.PullPushed{Commit: params.Base, Head: params.Base})
}

// offerAgain may take a closed journal up again, as `scrum pr open` and `scrum pr fix` do.
func (p *player) offerAgain() bool {
	if !p.state.Closed() || p.state.Pull("").Outcome == sprints.PullMerged || p.chance(0.75) {
		return false
	}
	delivery := p.state.Delivery
	if !delivery.On() {
		delivery.Mode = sprints.SprintPull
	}
	p.record(sprints.DeliveryChosen{Delivery: delivery})
	p.resume()
	return true
}

// redeliver changes the delivery of a sprint that is resumed, where the rules allow that.
func (p *player) redeliver() {
	offered := sprints.DeliveryChosen{Delivery: p.state.Delivery}
	offered.Mode = oneOf(p, sprints.NoPull, sprints.SprintPull, sprints.StoryPulls)
	p.try(offered)
}

func (p *player) newPull(id backlog.StoryID) sprints.Fact {
	return sprints.PullOpened{Story: id, Number: len(p.events) + 1, URL: fmt.Sprintf("https://github.example/pull/%d", len(p.events)+1)}
}

// attend takes the next step that a story's pull request needs, or with no story the sprint's.
func (p *player) attend(id backlog.StoryID) {
	commit := p.state.Tip
	if id != "" {
		commit = p.state.Story(id).Round().Claim.Commit
	}
	switch pull := p.state.Pull(id); {
	case len(pull.Untriaged()) > 0:
		p.triage(id)
	case pull.Number == 0:
		p.record(p.newPull(id))
	case pull.Offered != commit:
		p.record(sprints.PullPushed{Story: id, Commit: commit, Head: commit})
	case len(pull.Unsettled()) > 0:
		p.record(sprints.FeedbackSettled{Story: id, Item: pull.Unsettled()[0].ID})
	default:
		p.watch(id, commit)
	}
}

// watch has one thing happen on GitHub.
func (p *player) watch(id backlog.StoryID, commit sprints.Hash) {
	feedback := 0.4
	if id != "" {
		feedback = 0.15
	}
	switch {
	case p.chance(feedback):
		if p.startRound(id) {
			p.record(sprints.FeedbackSeen{Story: id, Items: p.newFeedback(p.state.Pull(id))})
		}
	case p.unlucky(0.15) && id == "":
		p.takeIn()
	case p.unlucky(0.05) && id != "":
		if p.startRound(id) {
			p.sendBack(p.state.Story(id), pipeline.StepPull)
		}
	case p.unlucky(0.05):
		p.halt(oneOf(p, sprints.CausePullWaiting, sprints.CausePullNeedsUser, sprints.CausePullClosed), "")
	case id != "" && p.unlucky(0.05):
		p.record(sprints.PullRetired{Story: id})
		p.block(sprints.CauseStoryBlocked, "", id)
	default:
		p.record(sprints.PullCleared{Story: id, Commit: commit, Outcome: oneOf(p, sprints.PullReady, sprints.PullReady, sprints.PullMerged)})
	}
}

// startRound counts a piece of work against the cap, and reports whether it may begin.
func (p *player) startRound(id backlog.StoryID) bool {
	pull := p.state.Pull(id)
	if len(pull.Rounds) >= p.state.Config.PR.MaxRounds {
		p.block(sprints.CauseExhausted, roles.Triager, id)
		return false
	}
	if pull.Number != 0 {
		p.record(sprints.PullRoundBegan{Story: id, Name: fmt.Sprint("event ", len(p.events))})
	}
	return true
}

// takeIn merges a commit from GitHub, or gives that to a lane.
func (p *player) takeIn() {
	merge := sprints.Merge{From: p.state.Tip, Work: p.hash(), Commit: p.hash(), Product: p.hash(), Origin: "main, which has moved on"}
	switch delivered := p.state.Stories.Delivered(); {
	case p.state.Purpose == sprints.ForFix && p.chance(0.5):
		merge.Commit = merge.Work
		p.record(sprints.Adopted{Merge: merge}, sprints.PullPushed{Commit: merge.Work, Head: merge.Work})
	case !p.startRound(""):
	case p.chance(0.5) && (p.state.Config.ChecksRemotely() || p.check("", merge.Product)):
		p.record(sprints.Adopted{Merge: merge})
	case len(delivered) > 0 && p.chance(0.5):
		sentBack := pipeline.Rejection{Step: pipeline.StepPull, Reason: "It conflicts."}
		p.record(sprints.SentBack{Story: oneOf(p, delivered...).ID, Rejection: sentBack, Incoming: merge.Work})
	default:
		p.record(sprints.StoryAdded{Spec: p.newLane(), Design: &sprints.Design{Report: "Merge it."}, Incoming: merge.Work})
	}
}

// retire ends the pull request of a finished story, and reports whether there was one.
func (p *player) retire() bool {
	for _, story := range p.state.Stories {
		pull := p.state.Pull(story.ID)
		if story.Unfinished() || pull.Number == 0 || !p.state.Delivery.On() || p.state.Standstill() != nil {
			continue
		}
		if pull.Outcome != sprints.PullMerged {
			p.record(sprints.PullRetired{Story: story.ID})
			return true
		}
		p.record(sprints.PullRetired{Story: story.ID, Merged: "maintainer merged it on GitHub"})
		p.takeIn()
		return true
	}
	return false
}

func (p *player) newFeedback(pull sprints.Pull) []sprints.Feedback {
	var items []sprints.Feedback
	for i := range 1 + p.IntN(3) {
		id := fmt.Sprintf("F%d", len(pull.Feedback)+i+1)
		items = append(items, sprints.Feedback{
			ID: id, Key: "key of " + id, Kind: oneOf(p, sprints.FailedCheck, sprints.RequestedChanges, sprints.Comment),
			From: "maintainer", Path: oneOf(p, "", "a.go"), Line: p.IntN(3), Text: id + ": " + prose(string(roles.Triager), verdicts.Done),
		})
	}
	return items
}

// triage answers each piece of feedback, or gives it to a story or to one new lane.
func (p *player) triage(id backlog.StoryID) {
	if !p.ask(roles.Triager, id) {
		return
	}
	before := p.state
	lane := p.newLane()
	fixers := []backlog.StoryID{id}
	if id == "" {
		fixers[0] = lane.ID
		for _, story := range before.Stories.Delivered() {
			fixers = append(fixers, story.ID)
		}
	}
	triaged := sprints.FeedbackTriaged{Story: id}
	for _, item := range before.Pull(id).Untriaged() {
		fixer := oneOf(p, "", oneOf(p, fixers...))
		triaged.Items = append(triaged.Items, sprints.Triage{Item: item.ID, Story: fixer, Text: "It is so."})
		switch story := p.state.Story(fixer); {
		case fixer == "" || story != before.Story(fixer):
		case story != nil:
			p.sendBack(story, pipeline.StepPull)
		case before.IsSprint():
			p.record(sprints.StoryAdded{Spec: lane})
		default:
			p.record(sprints.StoryAdded{Spec: lane, Design: &sprints.Design{Report: "Make the smallest change."}})
		}
	}
	p.record(triaged)
}

func (p *player) newLane() backlog.Spec {
	id := backlog.StoryID(fmt.Sprintf("PR-%d", len(p.state.Stories)+1))
	return backlog.Spec{
		ID: id, Title: "Fix | `it`", Kind: oneOf(p, backlog.Fix, backlog.Chore), Text: fmt.Sprintf("### %s: Fix it", id),
		Criteria: []backlog.Criterion{{ID: backlog.CriterionID("AC-" + id + ".1"), Text: "It is fixed."}},
	}
}
