package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// implement calls the implementer, and checks every claim in its report that can be checked.
func (l *Lane) implement(ctx context.Context, story *sprints.Story) error {
	if !story.Output.IsCode() {
		return l.investigate(ctx, story)
	}
	if settled, err := l.settle(ctx, story); err != nil || settled {
		return err
	}
	answer, err := l.obtainWork(ctx, story)
	if err != nil {
		return err
	}
	state := l.Journal.State()
	story = state.Story(story.ID)
	claim, changes, err := l.describeClaim(ctx, story.Round(), state.Tip)
	if err != nil {
		return err
	}
	claim.Verdict, claim.Report = answer.Verdict, answer.Text
	claim.Choices = report.Choices(answer.Text)
	l.nameTests(story, &claim)
	var refusal pipeline.Rejection
	if answer.Verdict == verdicts.Done {
		if refusal, err = l.refusal(ctx, story, answer, &claim, changes); err != nil {
			return err
		}
	}
	if answer.Verdict == verdicts.Done && refusal.Reason == "" {
		if claim.Resolves, err = l.resolution(ctx, story, claim); err != nil {
			return err
		}
	}
	facts := sprints.HandIn(story, claim, cmp.Or(answer.Prose, answer.Fields["reason"]))
	if refusal.Reason != "" {
		facts = append(facts, sprints.SentBack{Story: story.ID, Rejection: refusal})
	}
	return l.Journal.Record(ctx, facts...)
}

// obtainWork returns the report on the round's work: the implementer's, or that of the user who handed it in.
func (l *Lane) obtainWork(ctx context.Context, story *sprints.Story) (answer caller.Report, _ error) {
	switch round := story.Round(); {
	case round.Removal:
		return l.Caller.Ask(ctx, caller.Question{Assignee: assignee(roles.Implementer, story), Task: templates.Remove})
	case !round.ByUser:
		return l.Caller.Ask(ctx, caller.Question{Assignee: assignee(roles.Implementer, story), Task: templates.Implement})
	default:
		answer.Verdict, answer.Text = verdicts.Done, round.UserReport
		return answer, l.requireCommit(ctx, story)
	}
}

// requireCommit returns a story to the user if the commit that they handed in stayed in another clone.
func (l *Lane) requireCommit(ctx context.Context, story *sprints.Story) error {
	head := story.Round().Head
	if _, err := l.Repo.Resolve(ctx, string(head)); !errors.Is(err, gitops.ErrNotFound) {
		return err
	}
	reason := fmt.Sprintf("The commit %s is not in this clone, as happens when it holds a secret.", head.Short())
	return cmp.Or(l.Journal.Record(ctx, sprints.SendBack(story, pipeline.StepClaim, reason)), sprints.ErrStale)
}

// investigate is the implementer's step in a lane that produces a report instead of a commit.
func (l *Lane) investigate(ctx context.Context, story *sprints.Story) error {
	answer, err := l.Caller.Ask(ctx, caller.Question{Assignee: assignee(roles.Implementer, story), Task: templates.Investigate})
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

// fileReport lands a verified report as the lane's evidence.
func (l *Lane) fileReport(ctx context.Context, story *sprints.Story) error {
	write := func(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
		return l.Renderer.Evidence(state, story)
	}
	return l.Queue.Publish(ctx, "File the report of "+string(story.ID)+": "+l.Queue.Subject(story.Title), write, sprints.ReportFiled{Story: story.ID})
}

// consult has the tech lead or the product owner reply to the implementer's question.
func (l *Lane) consult(ctx context.Context, story *sprints.Story, question sprints.Message) error {
	answer, err := l.Caller.Ask(ctx, caller.Question{
		Assignee: assignee(roles.Role(question.To), story), Task: templates.Consult,
		With: templates.WithQuestion(question),
	})
	if err != nil {
		return err
	}
	answered := answer.Verdict == verdicts.Ready || answer.Verdict == verdicts.DesignReady
	return l.Journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		return sprints.ReplyFacts(state, question, answer.Prose, answered), nil
	})
}
