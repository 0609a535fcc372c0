package lane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// revert undoes a dropped story's landings. The program writes the commit, which
// then goes through the checks and the queue; if it conflicts or breaks
// something, the next round is an implementer's.
func (l *Lane) revert(ctx context.Context, story *sprints.Story) error {
	opened := sprints.RoundOpened{Story: story.ID}
	if len(story.Revertible()) == 0 {
		reason := "The story only merged others' commits, and a revert would delete their work. Keep all of theirs."
		return l.Journal.Record(ctx, opened, sprints.SendBack(story, pipeline.StepRevert, reason))
	}
	claim, err := l.undo(ctx, story)
	if rejection, ok := errors.AsType[*mergequeue.Rejection](err); ok {
		return l.Journal.Record(ctx, opened, sprints.SendBack(story, pipeline.StepRevert, revertFailure(rejection)))
	} else if err != nil {
		return err
	}
	return l.Journal.Record(ctx, opened, sprints.Claimed{Story: story.ID, Claim: claim})
}

func revertFailure(rejection *mergequeue.Rejection) string {
	if len(rejection.Conflicts) > 0 {
		return fmt.Sprintf("Reverting the story conflicts in %s.", strings.Join(rejection.Conflicts, ", "))
	}
	return "The story was reverted: " + rejection.Error()
}

// undo returns the claim of one commit that reverts all of a story's landings.
func (l *Lane) undo(ctx context.Context, story *sprints.Story) (claim pipeline.Claim, err error) {
	state := l.Journal.State()
	commit := gitops.CommitOptions{Tree: state.Tip, Parents: []gitops.Hash{state.Tip}}
	var subject, body string
	for _, round := range slices.Backward(story.Revertible()) {
		reverted, err := l.Repo.Revert(ctx, commit.Tree, round.Landing)
		if err != nil {
			return claim, err
		}
		if len(reverted.Conflicts) > 0 {
			return claim, &mergequeue.Rejection{Conflicts: reverted.Conflicts}
		}
		landing, err := l.Repo.ReadCommit(ctx, round.Landing)
		if err != nil {
			return claim, err
		}
		commit.Tree = reverted.Tree
		subject = `Revert "` + l.Queue.Subject(landing.Subject()) + `"`
		body += fmt.Sprintf("This reverts commit %s.\n", round.Landing)
	}

	claim = pipeline.Claim{Base: state.Tip, Verdict: verdicts.Done}
	if claim.Product, err = product.Of(ctx, l.Repo, state, commit.Tree); err != nil {
		return claim, err
	}
	if claim.Message, err = l.Queue.OwnMessage(ctx, caller.Subject{Story: story.ID, Product: claim.Product, Parent: state.Tip}, subject+"\n\n"+body); err != nil {
		return claim, err
	}
	commit.Message = claim.Message
	claim.Commit, err = l.Repo.CommitTree(ctx, commit)
	return claim, err
}
