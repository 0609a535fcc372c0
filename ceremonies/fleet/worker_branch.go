package fleet

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
)

// Prompts name the sprint's branch, as in `git merge sprint-1-export`, so a
// worker keeps a copy of it. A mark, <marks>/<place>/<branch>, says that the
// worker made that branch, and holds the newest tip that the place has sent.

func marksOf(place string) string { return string(journal.Ref(workerID, "branches", place, "")) }

// marksOn returns the marks that any place has on a branch.
func (w *worker) marksOn(ctx context.Context, branch string) (map[gitops.Ref]gitops.Hash, error) {
	root := string(journal.Ref(workerID, "branches", ""))
	marks, err := w.Repo.Refs(ctx, root)
	for mark := range marks {
		if _, marked, _ := strings.Cut(strings.TrimPrefix(string(mark), root), "/"); marked != branch {
			delete(marks, mark)
		}
	}
	return marks, err
}

// placeSprintBranch puts the branch at a call's tip, or says why the agent would find it elsewhere.
func (w *worker) placeSprintBranch(ctx context.Context, p *pool, branch string, tip gitops.Hash) error {
	if branch == "" {
		return nil
	}
	ref, ownMark := gitops.BranchRef(branch), gitops.Ref(marksOf(p.Place)+branch)
	unlock, err := w.locks.lock(ctx, string(ref))
	if err != nil {
		return err
	}
	defer unlock()
	at, err := w.Repo.ReadRef(ctx, ref)
	if err != nil {
		return err
	}
	marks, err := w.marksOn(ctx, branch)
	if err != nil {
		return err
	}
	if at != "" && len(marks) == 0 {
		return w.checkOwnersBranch(ctx, branch, at, tip)
	}
	// Jobs do not arrive in order.
	if tip, err = w.later(ctx, marks[ownMark], tip); err != nil || at == tip && marks[ownMark] == tip {
		return err
	}
	switch holder, err := w.Repo.CheckedOutAt(ctx, branch); {
	case err != nil:
		return err
	case filepath.Dir(holder) == p.Dir():
		return nil // An agent has borrowed it, and the first call after that one moves it.
	case holder != "":
		return unfitError{fmt.Errorf("the sprint's branch %s is checked out in %s: switch that checkout to another branch", branch, holder)}
	}

	// An earlier sprint of the same name may never have been cleared away. The branch is this one's now.
	updates := []gitops.RefUpdate{{Ref: ownMark, New: tip, Force: true}, {Ref: ref, Old: at, New: tip}}
	for mark := range marks {
		if mark != ownMark {
			updates = append(updates, gitops.RefUpdate{Ref: mark, Force: true})
		}
	}
	if err := w.Repo.ClearLocks(string(ref), string(ownMark)); err != nil {
		return err
	}
	return w.Repo.UpdateRefs(ctx, updates...)
}

// later returns tip, unless the mark has gone past it.
func (w *worker) later(ctx context.Context, mark, tip gitops.Hash) (gitops.Hash, error) {
	if mark == "" || mark == tip {
		return tip, nil
	}
	if passed, err := w.Repo.IsAncestor(ctx, tip, mark); err != nil || passed {
		return mark, err
	}
	return tip, nil
}

// checkOwnersBranch accepts a branch that the worker did not make if it has the tip, as in the driver's own clone.
func (w *worker) checkOwnersBranch(ctx context.Context, branch string, at, tip gitops.Hash) error {
	if has, err := w.Repo.IsAncestor(ctx, tip, at); err != nil || has {
		return err
	}
	return unfitError{fmt.Errorf("its clone has a branch %s of its own, which agents would take for the sprint's: rename or delete it in %s", branch, w.Repo.Root)}
}

// dropSprintBranches deletes the branches that were made for a place, but for any that someone has moved or checked out.
func (w *worker) dropSprintBranches(ctx context.Context, place string) error {
	marks, err := w.Repo.Refs(ctx, marksOf(place))
	if err != nil {
		return err
	}
	for mark, at := range marks {
		branch := strings.TrimPrefix(string(mark), marksOf(place))
		holder, err := w.Repo.CheckedOutAt(ctx, branch)
		if err == nil && holder == "" {
			err = w.Repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: gitops.BranchRef(branch), Old: at})
		}
		if err != nil && !errors.Is(err, gitops.ErrRefMoved) {
			return err
		}
	}
	return w.transport.deleteLocal(ctx, marksOf(place))
}
