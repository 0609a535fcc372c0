package mergequeue

import (
	"context"
	"errors"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// placedRef remembers where the program last put the branch. The journal moves
// first and the branch follows, so this is what tells a branch that a crash
// left behind from one that somebody reset.
func placedRef(id sprints.ID) gitops.Ref {
	return journal.Ref(id, "placed")
}

// Sync brings the sprint branch to the journal's tip. It returns a stop if
// anyone else has moved the branch, or has it checked out.
func (q *Queue) Sync(ctx context.Context) error {
	return q.place(ctx, false)
}

// Restore puts the sprint branch back wherever it was moved to, and keeps what was on it.
func (q *Queue) Restore(ctx context.Context) error {
	return q.place(ctx, true)
}

func (q *Queue) place(ctx context.Context, restore bool) error {
	q.placing.Lock()
	defer q.placing.Unlock()
	ctx = context.WithoutCancel(ctx)
	err := q.follow(ctx, q.Journal.State(), restore)
	if errors.Is(err, gitops.ErrRefMoved) {
		// Who moved it just now may be the git of a dead driver, making this very move.
		return q.follow(ctx, q.Journal.State(), restore)
	}
	return err
}

func (q *Queue) follow(ctx context.Context, state sprints.State, restore bool) error {
	if state.Purpose == sprints.ForReview {
		// A review writes no code, and has no branch.
		return nil
	}
	branch := gitops.BranchRef(state.Branch)
	found, err := q.Repo.ReadRef(ctx, branch)
	if err != nil {
		return err
	}
	placed, err := q.Repo.ReadRef(ctx, placedRef(state.ID))
	if err != nil {
		return err
	}
	updates := []gitops.RefUpdate{{Ref: branch, Old: found, New: state.Tip}, {Ref: placedRef(state.ID), New: state.Tip, Force: true}}
	switch {
	case found == state.Tip && placed == state.Tip:
		return nil
	case found == state.Tip:
		return q.Repo.UpdateRefs(ctx, updates[1])
	case found == placed || justAdopted(state, found):
	case !restore:
		return moved(state, found)
	case found != "":
		updates = append([]gitops.RefUpdate{{Ref: journal.SavedRef(state.ID, "moved-branch", found.Short()), New: found, Force: true}}, updates...)
	}

	if err := q.refuseIfCheckedOut(ctx, state); err != nil {
		return err
	}
	return q.Repo.UpdateRefs(ctx, updates...)
}

func justAdopted(state sprints.State, commit gitops.Hash) bool {
	if len(state.History) == 0 {
		return false
	}
	last := state.History[len(state.History)-1]
	return last.Story == "" && last.Commit == state.Tip && last.Work == commit
}

func moved(state sprints.State, found gitops.Hash) *sprints.Stop {
	what := "moved the branch " + state.Branch + " to " + found.Short()
	if found == "" {
		what = "deleted the branch " + state.Branch
	}
	return &sprints.Stop{
		Cause:  sprints.CauseBranchMoved,
		Detail: fmt.Sprintf("Something other than scrum %s. The sprint's work is safe at %s.", what, state.Tip.Short()),
	}
}

func (q *Queue) refuseIfCheckedOut(ctx context.Context, state sprints.State) error {
	path, err := q.Repo.CheckedOutAt(ctx, state.Branch)
	if err != nil || path == "" {
		return err
	}
	return &sprints.Stop{
		Cause:  sprints.CauseBranchCheckedOut,
		Detail: fmt.Sprintf("%s is checked out in %s, and scrum never moves a branch under a checkout.", state.Branch, path),
	}
}
