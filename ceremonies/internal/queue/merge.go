package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/team"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// Rejection is a merge that the queue does not let through. Exactly one field is set.
type Rejection struct {
	Conflicts []string
	Failure   *sprints.CheckResult
}

func (r *Rejection) Error() string {
	if r.Failure != nil {
		return "it merges cleanly, but on the merged tree " + templates.CheckFailure(*r.Failure)
	}
	return "it conflicts in " + strings.Join(r.Conflicts, ", ") + "."
}

// Land merges a story's reviewed commit, with its evidence, onto the sprint
// branch. A conflict or a red merge is a *Rejection.
func (q *Queue) Land(ctx context.Context, story *sprints.Story) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	if err := q.Sync(ctx); err != nil {
		return err
	}
	merge := sprints.Merge{Story: story.ID, From: q.Journal.State().Tip, Work: story.Round().Claim.Commit}
	tree, err := q.try(ctx, &merge)
	if err != nil {
		return err
	}
	state, verb := q.Journal.State(), "Land"
	if story.Dropped {
		verb = "Remove"
	} else {
		evidence, err := q.Papers.Evidence(state, story)
		if err != nil {
			return err
		}
		if tree, err = q.Repo.EditTree(ctx, tree, evidence); err != nil {
			return err
		}
	}
	message := fmt.Sprintf("%s %s: %s\n\nScrum-Sprint: %s\nScrum-Story: %s\n", verb, story.ID, templates.Line(story.Title), state.ID, story.ID)
	if merge.Commit, err = q.commit(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{merge.From, merge.Work}, Message: message}); err != nil {
		return err
	}
	return q.advance(ctx, sprints.Landed{Merge: merge})
}

// Adopt takes the commits that someone else put on the sprint branch through
// the queue. Where they cannot pass, the branch-moved stop says why.
func (q *Queue) Adopt(ctx context.Context) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	if !isMoved(q.Sync(ctx)) {
		return q.Sync(ctx)
	}
	state := q.Journal.State()
	found, err := q.Repo.ReadRef(ctx, gitops.BranchRef(state.Branch))
	if err != nil {
		return err
	}
	stop := moved(state, found)
	if why, err := q.unadoptable(ctx, found, state.Tip); err != nil || why != "" {
		stop.Detail += " There is nothing to adopt: " + why
		return cmp.Or(err, error(stop))
	}

	merge := sprints.Merge{From: state.Tip, Work: found}
	tree, err := q.try(ctx, &merge)
	if rejection, ok := errors.AsType[*Rejection](err); ok {
		stop.Detail += " That commit cannot be adopted: " + rejection.Error()
		return stop
	}
	if err != nil {
		return err
	}
	message := fmt.Sprintf("Adopt %s from outside the sprint\n\nScrum-Sprint: %s\n", found.Short(), state.ID)
	if merge.Commit, err = q.commit(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{merge.From, merge.Work}, Message: message}); err != nil {
		return err
	}
	return q.advance(ctx, sprints.Adopted{Merge: merge})
}

func isMoved(err error) bool {
	stop, ok := errors.AsType[*sprints.Stop](err)
	return ok && stop.Cause == sprints.CauseBranchMoved
}

func (q *Queue) unadoptable(ctx context.Context, found, tip gitops.Hash) (why string, err error) {
	if found == "" {
		return "the branch is gone.", nil
	}
	base, err := q.Repo.MergeBase(ctx, found, tip)
	switch {
	case errors.Is(err, gitops.ErrNotFound):
		return "that commit shares no history with the sprint.", nil
	case base == found:
		return "the sprint has that commit already.", nil
	default:
		return "", err
	}
}

// try merges and checks. It returns the merged tree, and sets the merge's product.
func (q *Queue) try(ctx context.Context, merge *sprints.Merge) (gitops.Hash, error) {
	merged, err := q.Repo.Merge(ctx, merge.From, merge.Work)
	if err != nil {
		return "", err
	}
	if len(merged.Conflicts) > 0 {
		return "", &Rejection{Conflicts: merged.Conflicts}
	}
	if merge.Product, err = product.Tree(ctx, q.Repo, merged.Tree); err != nil {
		return "", err
	}
	if _, green := q.Journal.State().Green(merge.Product); green {
		return merged.Tree, nil
	}
	// Checks take long, and a `git gc --prune=now` meanwhile would take a tree that no ref holds.
	waiting := gitops.CommitOptions{Tree: merged.Tree, Parents: []gitops.Hash{merge.From, merge.Work}, Message: "A merge that waits for its checks\n", Scratch: true}
	held, err := q.commit(ctx, waiting)
	if err != nil {
		return "", err
	}
	results, err := q.Team.Check(ctx, team.Subject{Story: merge.Story, Product: merge.Product, Parent: held})
	if failure, failed := results.Failure(); err == nil && failed {
		return "", &Rejection{Failure: &failure}
	}
	return merged.Tree, err
}
