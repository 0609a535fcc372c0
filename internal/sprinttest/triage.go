package sprinttest

import (
	"fmt"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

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
	before, lane := p.state, p.newLane()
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
		case before.Purpose == sprints.ForSprint:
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
		ID: id, Title: "Mend | `it`", Kind: oneOf(p, backlog.Fix, backlog.Chore), Text: fmt.Sprintf("### %s: Mend it", id),
		Criteria: []backlog.Criterion{{ID: backlog.CriterionID("AC-" + id + ".1"), Text: "It is mended."}},
	}
}
