package ceremonies

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/local"
	"github.com/scrum-cli/scrum/ceremonies/internal/queue"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Cleanup removes the worktrees of a closed or aborted sprint, after saving
// what is in them, and returns how many there were. It can be repeated.
func Cleanup(ctx context.Context, repo *gitops.Repository, id sprints.ID) (removed int, err error) {
	err = withDriver(ctx, repo, id, func(d *driver) error {
		if !d.journal.State().Finished() {
			return sprints.Refusal(fmt.Sprintf("%s is still open and needs its worktrees: `scrum resume` finishes it, and `scrum abort` ends it", id))
		}
		worktrees, err := local.Worktrees(ctx, repo, id)
		if err != nil {
			return err
		}
		removed = len(worktrees)
		return d.cleanUp(ctx)
	})
	return removed, err
}

// cleanUp removes the worktrees and, after a close, the refs whose commits the tag now holds.
func (d *driver) cleanUp(ctx context.Context) error {
	state := d.journal.State()
	if err := d.pool.Remove(ctx); err != nil || !state.Closed() {
		return err
	}
	pinned, err := d.repo.Refs(ctx, string(journal.SavedRef(state.ID)), string(journal.Ref(state.ID, "stories")), string(journal.Ref(state.ID, "pushed")), string(queue.CandidateRef(state.ID)))
	if err != nil {
		return err
	}
	landed, err := commitsOf(ctx, d.repo, state.Base, state.Tip)
	if err != nil {
		return err
	}
	var deletions []gitops.RefUpdate
	for ref, commit := range pinned {
		if landed[commit] || ref == queue.CandidateRef(state.ID) {
			deletions = append(deletions, gitops.RefUpdate{Ref: ref, Old: commit})
		}
	}
	return d.repo.UpdateRefs(ctx, deletions...)
}

// commitsOf returns the set of commits from base, inclusive, to tip.
func commitsOf(ctx context.Context, repo *gitops.Repository, base, tip gitops.Hash) (map[gitops.Hash]bool, error) {
	commits, err := repo.Commits(ctx, gitops.Range{From: base, To: tip})
	set := map[gitops.Hash]bool{base: true}
	for _, commit := range commits {
		set[commit.Hash] = true
	}
	return set, err
}
