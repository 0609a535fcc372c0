package mergequeue

import (
	"context"
	"errors"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/roadmap"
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
	state := q.Journal.State()
	if state.IsReview() {
		return nil
	}
	return BranchOf(q.Repo, state).place(ctx, restore)
}

// Branch is a branch that follows a journal.
type Branch struct {
	Repo    *gitops.Repository
	Journal sprints.ID
	Name    string
	// Tip is where the journal says that it belongs.
	Tip gitops.Hash
	// adopted is the user's commit that Tip has just taken in, and where the branch may still be.
	adopted gitops.Hash
}

// BranchOf returns a sprint's branch.
func BranchOf(repo *gitops.Repository, state sprints.State) Branch {
	b := Branch{Repo: repo, Journal: state.ID, Name: state.Branch, Tip: state.Tip}
	if n := len(state.History); n > 0 && state.History[n-1].Story == "" && state.History[n-1].Commit == state.Tip {
		b.adopted = state.History[n-1].Work
	}
	return b
}

// PlanBranch returns a master plan's branch.
func PlanBranch(repo *gitops.Repository, state roadmap.State) Branch {
	return Branch{Repo: repo, Journal: state.ID, Name: state.Branch, Tip: state.Tip}
}

// Sync is Queue.Sync for a branch that has no queue.
func (b Branch) Sync(ctx context.Context) error { return b.place(ctx, false) }

// SyncIfPresent is Sync after a fetch. It leaves alone a branch that this clone
// lacks, or that the user has moved or checked out.
func (b Branch) SyncIfPresent(ctx context.Context) error {
	if at, err := b.Repo.ReadRef(ctx, gitops.BranchRef(b.Name)); err != nil || at == "" {
		return err
	}
	if err := b.Sync(ctx); !caller.IsStop(err, sprints.CauseBranchMoved, sprints.CauseBranchCheckedOut) {
		return err
	}
	return nil
}

func (b Branch) place(ctx context.Context, restore bool) error {
	ctx = context.WithoutCancel(ctx)
	err := b.follow(ctx, restore)
	if errors.Is(err, gitops.ErrRefMoved) {
		// A dead driver's git process may have just made this same move.
		return b.follow(ctx, restore)
	}
	return err
}

func (b Branch) follow(ctx context.Context, restore bool) error {
	branch := gitops.BranchRef(b.Name)
	found, err := b.Repo.ReadRef(ctx, branch)
	if err != nil {
		return err
	}
	placed, err := b.Repo.ReadRef(ctx, placedRef(b.Journal))
	if err != nil {
		return err
	}
	updates := []gitops.RefUpdate{{Ref: branch, Old: found, New: b.Tip}, {Ref: placedRef(b.Journal), New: b.Tip, Force: true}}
	switch {
	case found == b.Tip && placed == b.Tip:
		return nil
	case found == b.Tip:
		return b.Repo.UpdateRefs(ctx, updates[1])
	case found == placed || found != "" && found == b.adopted:
	case !restore:
		return b.moved(found)
	case found != "":
		updates = append([]gitops.RefUpdate{{Ref: journal.SavedRef(b.Journal, "moved-branch", found.Short()), New: found, Force: true}}, updates...)
	}

	if err := b.requireNoCheckout(ctx); err != nil {
		return err
	}
	return b.Repo.UpdateRefs(ctx, updates...)
}

// RequireNoCheckout returns a stop if the sprint branch is checked out, and so could not be moved.
func (q *Queue) RequireNoCheckout(ctx context.Context) error {
	return BranchOf(q.Repo, q.Journal.State()).requireNoCheckout(ctx)
}

func (b Branch) requireNoCheckout(ctx context.Context) error {
	path, err := b.Repo.CheckedOutAt(ctx, b.Name)
	if err != nil || path == "" {
		return err
	}
	detail := fmt.Sprintf("%s is checked out in %s, and scrum never moves a branch under a checkout.", b.Name, path)
	return &sprints.Stop{Cause: sprints.CauseBranchCheckedOut, Detail: detail}
}

func (b Branch) moved(found gitops.Hash) *sprints.Stop {
	what := "moved the branch " + b.Name + " to " + found.Short()
	if found == "" {
		what = "deleted the branch " + b.Name
	}
	return &sprints.Stop{
		Cause:  sprints.CauseBranchMoved,
		Detail: fmt.Sprintf("Something other than scrum %s. The sprint's work is safe at %s.", what, b.Tip.Short()),
	}
}

// Document commits the edits on a master plan's tip, and returns the fact to record, or none if they change nothing.
func (b Branch) Document(ctx context.Context, message string, edits []gitops.Edit) ([]sprints.Fact, error) {
	tip, err := b.Repo.ReadCommit(ctx, b.Tip)
	if err != nil {
		return nil, err
	}
	tree, err := b.Repo.EditTree(ctx, tip.Tree, edits)
	if err != nil || tree == tip.Tree {
		return nil, err
	}
	commit, err := b.commit(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{tip.Hash}, Message: message + "\n"})
	return []sprints.Fact{sprints.Documented{From: tip.Hash, Commit: commit}}, err
}

// commit makes a commit that a prune cannot damage before the journal refers to it.
func (b Branch) commit(ctx context.Context, opts gitops.CommitOptions) (gitops.Hash, error) {
	commit, err := b.Repo.CommitTree(ctx, opts)
	if err != nil {
		return "", err
	}
	if err := b.Repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: journal.CandidateRef(b.Journal), New: commit, Force: true}); err != nil {
		return "", err
	}
	return commit, b.Repo.ProtectFromPrune(ctx, commit)
}
