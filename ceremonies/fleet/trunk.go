package fleet

import (
	"context"
	"errors"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// trunkMark is where a pool last put a sprint's branch. A branch that is anywhere else is not the pool's to touch.
func trunkMark(p *pool, branch string) gitops.Ref {
	return journal.Ref(workerPlace, string(p.Sprint), "trunk", branch)
}

// placeTrunk gives the clone the sprint's branch, which prompts name.
func (w *worker) placeTrunk(ctx context.Context, p *pool, branch string, tip sprints.Hash) error {
	if branch == "" {
		return nil
	}
	end, err := w.turns.take(ctx, string(gitops.BranchRef(branch)))
	if err != nil {
		return err
	}
	defer end()
	at, err := w.Repo.ReadRef(ctx, trunkMark(p, branch))
	if err != nil || at == tip {
		return err
	}
	if at != "" {
		// Jobs do not arrive in order.
		if older, err := w.Repo.IsAncestor(ctx, tip, at); err != nil || older {
			return err
		}
	}
	return w.moveTrunk(ctx, p, branch, at, tip)
}

func (w *worker) moveTrunk(ctx context.Context, p *pool, branch string, from, to gitops.Hash) error {
	if holder, err := w.Repo.CheckedOutAt(ctx, branch); err != nil || holder != "" {
		return err
	}
	ref, mark := gitops.BranchRef(branch), trunkMark(p, branch)
	if err := w.Repo.ClearLocks(string(ref), string(mark)); err != nil {
		return err
	}
	err := w.Repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: ref, Old: from, New: to}, gitops.RefUpdate{Ref: mark, Old: from, New: to})
	if errors.Is(err, gitops.ErrRefMoved) {
		return nil
	}
	return err
}

func (w *worker) dropTrunks(ctx context.Context, p *pool) error {
	prefix := string(trunkMark(p, ""))
	marks, err := w.Repo.Refs(ctx, prefix)
	for mark, at := range marks {
		err = errors.Join(err, w.moveTrunk(ctx, p, strings.TrimPrefix(string(mark), prefix), at, ""))
	}
	return err
}
