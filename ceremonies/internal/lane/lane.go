// Package lane takes one story from its implementer to the sprint branch. Each
// step judges one exact commit, and a step that fails sends the story back.
package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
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
	began := l.Journal.State().Story(id)
	for {
		state := l.Journal.State()
		if sprints.Withdrawn(state, began) {
			return sprints.ErrStale
		}
		action, ok := sprints.NextInLane(state, id)
		if !ok {
			return nil
		}
		if err := l.do(ctx, state, action); err != nil {
			return err
		}
	}
}

func (l *Lane) do(ctx context.Context, state sprints.State, action sprints.Action) error {
	switch story := state.Story(action.Story); action.Task {
	case sprints.DoRecord:
		return l.Journal.Record(ctx, action.Fact)
	case sprints.DoStop:
		return action.Stop
	case sprints.DoConsult:
		return l.consult(ctx, story, *state.Messages.OpenQuestion(story))
	case sprints.DoImplement:
		return l.implement(ctx, story)
	case sprints.DoJudge:
		return l.judge(ctx, story)
	case sprints.DoAttendPull:
		return l.Attend(ctx, story.ID)
	case sprints.DoFileReport:
		return l.fileReport(ctx, story)
	case sprints.DoLand:
		return l.land(ctx, story)
	case sprints.DoRevert:
		return l.revert(ctx, story)
	default:
		panic(fmt.Sprintf("unknown task %q", action.Task))
	}
}

func (l *Lane) check(ctx context.Context, story *sprints.Story) error {
	// An implementer can write any ref. Better to find out before its work is reviewed.
	if err := l.Queue.Sync(ctx); err != nil {
		return err
	}
	claim := story.Round().Claim
	results, run, err := l.Caller.RunChecks(ctx, caller.Subject{Story: story.ID, Product: claim.Product, Parent: claim.Commit})
	if err != nil {
		return err
	}
	verdict, err := l.checkVerdict(ctx, story, results)
	if err != nil {
		// The run need not be repeated.
		return cmp.Or(err, l.Journal.Record(context.WithoutCancel(ctx), run...))
	}
	var refused error
	err = l.Journal.Decide(ctx, func(state sprints.State) (facts []sprints.Fact, _ error) {
		if facts, refused = sprints.Conclude(state, story, append(run, verdict...)...); facts == nil {
			// The run is worth recording even if the story has been taken away meanwhile.
			return run, nil
		}
		return facts, nil
	})
	return cmp.Or(err, refused)
}

// checkVerdict returns what follows from a run of the checks. A commit that has
// passed them is then tried against the reproductions of earlier findings.
func (l *Lane) checkVerdict(ctx context.Context, story *sprints.Story, results pipeline.CheckResults) ([]sprints.Fact, error) {
	if failure, failed := results.Failure(); failed {
		return []sprints.Fact{sprints.SentBack{Story: story.ID, Rejection: checkRejection(story, *story.Round().Claim, failure)}}, nil
	}
	runs, err := l.retest(ctx, story)
	if err != nil {
		return nil, err
	}
	return sprints.AfterChecks(story, runs), nil
}

func checkRejection(story *sprints.Story, claim pipeline.Claim, failure pipeline.CheckResult) pipeline.Rejection {
	where := "on a clean checkout of"
	if rule, _ := story.Round().Pipeline.Rule(pipeline.StepCheck); rule.Remote {
		where = "in CI, on"
	}
	reason := fmt.Sprintf("DONE was refused: %s %s, %s", where, claim.Commit.Short(), templates.CheckFailure(failure))
	return failure.Rejection(pipeline.StepCheck, reason)
}

func (l *Lane) land(ctx context.Context, story *sprints.Story) error {
	err := l.Queue.Land(ctx, story)
	rejection, rejected := errors.AsType[*mergequeue.Rejection](err)
	if !rejected {
		return err
	}
	reason := fmt.Sprintf("The story could not land on the sprint branch: %s\n\n"+
		"Other work has landed meanwhile. Run `git merge %s`, make both sides work together, and commit.",
		rejection, l.Journal.State().Branch)
	sentBack := pipeline.Rejection{Step: pipeline.StepLand, Reason: reason, Conflicts: rejection.Conflicts}
	if rejection.Failure != nil {
		sentBack = rejection.Failure.Rejection(pipeline.StepLand, reason)
	}
	sentBack.Overtaken = l.Journal.State().Overtaken(story)
	return l.Journal.Record(ctx, sprints.SentBack{Story: story.ID, Rejection: sentBack})
}

func assignee(role roles.Role, story *sprints.Story) calls.Assignee {
	return calls.Assignee{Role: role, Story: story.ID}
}
