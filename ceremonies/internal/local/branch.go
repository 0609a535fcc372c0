package local

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
)

// freeBranch makes way for a call's branch. One of that name is moved to a
// saved ref, unless somebody has it checked out.
func (r *Runner) freeBranch(ctx context.Context, c job.Call) error {
	if c.Branch == "" {
		return nil
	}
	branch := gitops.BranchRef(c.Branch)
	if err := r.Repo.ClearLocks(string(branch)); err != nil {
		return err
	}
	tip, err := r.Repo.ReadRef(ctx, branch)
	if err != nil || tip == "" {
		return err
	}
	holder, err := r.Repo.CheckedOutAt(ctx, c.Branch)
	if err != nil {
		return err
	}
	if holder != "" {
		return fmt.Errorf("the branch %s is checked out in %s: switch that checkout to another branch, and resume", c.Branch, holder)
	}
	return r.Repo.UpdateRefs(ctx,
		gitops.RefUpdate{Ref: r.savedRef(c.ID, "earlier-branch"), New: tip, Force: true},
		gitops.RefUpdate{Ref: branch, Old: tip})
}

// clearAway removes what a call added to the repository, now that saved refs hold it.
func (r *Runner) clearAway(ctx context.Context, w *gitops.Worktree, open openCall, closed closedCall) error {
	if err := w.Detach(ctx, open.Commit); err != nil {
		return err
	}
	// A lock that somebody else holds may leave a stash entry or the branch
	// behind. That is untidy, but no reason to stop the sprint.
	for _, stash := range closed.Stashes {
		_ = r.Repo.DropStash(ctx, stash)
	}
	if closed.Tip == "" {
		return nil
	}
	holder, err := r.Repo.CheckedOutAt(ctx, open.Branch)
	if err == nil && holder == "" {
		_ = r.Repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: gitops.BranchRef(open.Branch), Old: closed.Tip})
	}
	return err
}
