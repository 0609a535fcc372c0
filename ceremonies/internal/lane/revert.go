package lane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	tip := l.Journal.State().Tip
	head := tip
	facts := []sprints.Fact{sprints.RoundOpened{Story: story.ID}}
	for _, round := range slices.Backward(story.Landings()) {
		tree, conflicts, err := l.undo(ctx, head, round.Landing)
		if err != nil {
			return err
		}
		if len(conflicts) > 0 {
			reason := fmt.Sprintf("Reverting %s conflicts in %s.", round.Landing.Short(), strings.Join(conflicts, ", "))
			return l.Journal.Record(ctx, append(facts, sprints.SendBack(story, pipeline.StepRevert, reason))...)
		}
		message := fmt.Sprintf("Revert %s: %s\n\nThe story was dropped. This reverts %s.\n", story.ID, l.Queue.Subject(story.Title), round.Landing)
		if head, err = l.Repo.CommitTree(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{head}, Message: message}); err != nil {
			return err
		}
	}
	claim := pipeline.Claim{Commit: head, Base: tip, Verdict: verdicts.Done}
	var err error
	if claim.Product, err = product.Tree(ctx, l.Repo, head); err != nil {
		return err
	}
	return l.Journal.Record(ctx, append(facts, sprints.Claimed{Story: story.ID, Claim: claim})...)
}

// undo returns head's tree without a landing's changes to the product. The
// landing's evidence stays: it is a true record.
func (l *Lane) undo(ctx context.Context, head, landing gitops.Hash) (tree gitops.Hash, conflicts []string, err error) {
	reverted, err := l.Repo.Revert(ctx, head, landing)
	if err != nil {
		return "", nil, err
	}
	dir := l.Journal.State().ID.Dir()
	conflicts = slices.DeleteFunc(reverted.Conflicts, func(path string) bool { return strings.HasPrefix(path, dir+"/") })
	documents, err := l.Repo.Entry(ctx, head, dir)
	if errors.Is(err, gitops.ErrNotFound) {
		return reverted.Tree, conflicts, nil
	} else if err != nil {
		return "", nil, err
	}
	tree, err = l.Repo.EditTree(ctx, reverted.Tree, []gitops.Edit{{Path: dir, Entry: documents}})
	return tree, conflicts, err
}
