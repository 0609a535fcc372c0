// Package lane takes one story from its implementer to the sprint branch. Each
// step judges one exact commit, and a step that fails sends the story back.
package lane

import (
	"context"
	"errors"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

// Lane runs stories. One value serves any number of them at once.
type Lane struct {
	*session.Sprint
	Queue *mergequeue.Queue
	// Attend takes the next step on a story's pull request, where stories have them.
	Attend func(context.Context, backlog.StoryID) error
}

// Run does what remains of a story, until it has landed, blocks, or has to
// wait for another. A *sprints.Stop that it returns is not recorded yet.
func (l *Lane) Run(ctx context.Context, id backlog.StoryID) error {
	for {
		state := l.Journal.State()
		story := state.Story(id)
		if state.Halt != nil || !state.Runnable(story) {
			return nil
		}
		if err := l.step(ctx, state, story); err != nil {
			return err
		}
	}
}

func (l *Lane) step(ctx context.Context, state sprints.State, story *sprints.Story) error {
	if question := state.OpenQuestion(story); question != nil {
		return l.consult(ctx, story, *question)
	}
	if state.Overtaken(story) {
		return l.Journal.Record(ctx, sprints.SendBack(story, pipeline.StepSteer, "The user sent a message after the last call began. Act on it; this costs no attempt."))
	}
	switch story.Step() {
	case pipeline.StepQueued, pipeline.StepRework:
		return l.open(ctx, story)
	case pipeline.StepImplement:
		return l.implement(ctx, story)
	case pipeline.StepLand:
		return l.land(ctx, story)
	case pipeline.StepRevert:
		return l.revert(ctx, story)
	default:
		return l.judge(ctx, story)
	}
}

// open starts the next round, unless the story has had its share.
func (l *Lane) open(ctx context.Context, story *sprints.Story) error {
	limit := l.Journal.State().Config.MaxAttempts
	var why string
	switch {
	case story.AttemptsLeft(limit) == 0:
		why = fmt.Sprintf("It has used its %s (max_attempts).", text.Count(limit, "attempt"))
	case story.Stalled():
		why = "Its last rounds handed in the same files and failed at the same step."
	default:
		return l.Journal.Record(ctx, sprints.RoundOpened{Story: story.ID})
	}
	setback := story.Round().Setback
	stop := &sprints.Stop{Cause: sprints.CauseExhausted, Story: story.ID, Detail: why + " The last ended like this:\n\n" + setback.Reason}
	if reopening := story.Reopening(); reopening != nil && reopening.Step == pipeline.StepAudit && !story.Dropped {
		stop.Role = roles.Auditor
	}
	return stop
}

func (l *Lane) check(ctx context.Context, story *sprints.Story) error {
	// An implementer can write any ref. Better to find out before its work is reviewed.
	if err := l.Queue.Sync(ctx); err != nil {
		return err
	}
	claim := story.Round().Claim
	subject := caller.Subject{Story: story.ID, Product: claim.Product, Parent: claim.Commit}
	results, err := l.Caller.Check(ctx, subject, sprints.ChecksPassed{Story: story.ID})
	failure, failed := results.Failure()
	if err != nil || !failed {
		return err
	}
	where := "on a clean checkout of"
	if rule, _ := story.Round().Pipeline.Rule(pipeline.StepCheck); rule.Remote {
		where = "in CI, on"
	}
	reason := fmt.Sprintf("DONE was refused: %s %s, %s", where, claim.Commit.Short(), templates.CheckFailure(failure))
	return l.Journal.Record(ctx, sprints.SentBack{Story: story.ID, Rejection: failure.Rejection(pipeline.StepCheck, reason)})
}

func (l *Lane) land(ctx context.Context, story *sprints.Story) error {
	if !story.Output.IsCode() {
		return l.file(ctx, story)
	}
	if l.Journal.State().AwaitsPull(story.ID) {
		return l.Attend(ctx, story.ID)
	}
	err := l.Queue.Land(ctx, story)
	rejection, rejected := errors.AsType[*mergequeue.Rejection](err)
	if !rejected {
		return err
	}
	reason := fmt.Sprintf("The story could not land on the sprint branch: %s\n\n"+
		"Other work has landed meanwhile. Run `git merge %s`, make both sides work together, and commit.",
		rejection, l.Journal.State().Branch)
	setback := pipeline.Rejection{Step: pipeline.StepLand, Reason: reason, Conflicts: rejection.Conflicts}
	if rejection.Failure != nil {
		setback = rejection.Failure.Rejection(pipeline.StepLand, reason)
	}
	return l.Journal.Record(ctx, sprints.SentBack{Story: story.ID, Rejection: setback})
}

func seat(role roles.Role, story *sprints.Story) calls.Assignee {
	return calls.Assignee{Role: role, Story: story.ID}
}
