package lane

import (
	"cmp"
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// investigate is the implementer's step of a lane that owes a report, and no commit.
func (l *Lane) investigate(ctx context.Context, story *sprints.Story) error {
	answer, err := l.Caller.Ask(ctx, caller.Question{Assignee: seat(roles.Implementer, story), Task: templates.Investigate})
	if err != nil {
		return err
	}
	head := story.Round().Head
	claim := pipeline.Claim{Commit: head, Base: head, Verdict: answer.Verdict, Report: answer.Prose}
	facts := sprints.HandIn(story, claim, cmp.Or(answer.Prose, answer.Fields["reason"]))
	if answer.Verdict == verdicts.Done && answer.Prose == "" {
		facts = append(facts, sprints.SendBack(story, pipeline.StepClaim, "DONE was refused: the report is empty, and it is all that this lane delivers."))
	}
	return l.Journal.Record(ctx, facts...)
}

// file lands a verified report as the lane's evidence.
func (l *Lane) file(ctx context.Context, story *sprints.Story) error {
	write := func(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
		return l.Renderer.Evidence(state, story)
	}
	return l.Queue.Publish(ctx, "File the report of "+string(story.ID)+": "+l.Queue.Subject(story.Title), write, sprints.ReportFiled{Story: story.ID})
}
