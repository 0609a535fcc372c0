package mergequeue

import (
	"cmp"
	"context"
	"errors"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Adopt takes the commits that someone else put on the sprint branch through
// the queue. Where they cannot pass, the branch-moved stop says why.
func (q *Queue) Adopt(ctx context.Context) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	if err := q.Sync(ctx); !caller.IsStop(err, sprints.CauseBranchMoved) {
		return err
	}
	state := q.Journal.State()
	found, err := q.Repo.ReadRef(ctx, gitops.BranchRef(state.Branch))
	if err != nil {
		return err
	}
	stop := BranchOf(q.Repo, state).moved(found)
	if why, err := q.unadoptable(ctx, found, state.Tip); err != nil || why != "" {
		stop.Detail += " There is nothing to adopt: " + why
		return cmp.Or(err, error(stop))
	}

	err = q.adopt(ctx, found, "")
	if rejection, ok := errors.AsType[*Rejection](err); ok {
		stop.Detail += " That commit cannot be adopted: " + rejection.Error()
		return stop
	}
	return err
}

// TakeIn merges a commit from a remote onto the sprint branch. Origin says what
// it is. A conflict or a red merge is a *Rejection.
func (q *Queue) TakeIn(ctx context.Context, commit gitops.Hash, origin string) error {
	return q.inTurn(ctx, func(sprints.State) error { return q.adopt(ctx, commit, origin) })
}

// Follow moves the branch to the head that its author gave someone else's pull
// request, and records the facts with that.
func (q *Queue) Follow(ctx context.Context, head gitops.Hash, facts ...sprints.Fact) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	tree, err := product.Of(ctx, q.Repo, q.Journal.State(), head)
	if err != nil {
		return err
	}
	merge := sprints.Merge{From: q.Journal.State().Tip, Work: head, Commit: head, Product: tree, Origin: "the pull request's new head"}
	return q.advance(ctx, append([]sprints.Fact{sprints.Adopted{Merge: merge}, sprints.PullPushed{Commit: head, Head: head}}, facts...)...)
}

func (q *Queue) adopt(ctx context.Context, commit gitops.Hash, origin string) error {
	merge := sprints.Merge{From: q.Journal.State().Tip, Work: commit, Origin: origin}
	message := q.mergeSubject(ctx, commit)
	if origin != "" {
		message += "\n\nIt is " + q.Subject(origin) + "."
	}
	if err := q.merge(ctx, &merge, gitops.CommitOptions{Parents: []gitops.Hash{merge.From, commit}, Message: message}); err != nil {
		return err
	}
	return q.advance(ctx, sprints.Adopted{Merge: merge})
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
