package pool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/siblings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/filelock"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// slotPrefix and a number name the directory that holds a worktree, its repository and the links to its siblings.
const slotPrefix = "slot-"

// lockRoot keeps every other process from claiming or evicting a slot under the root.
func lockRoot(ctx context.Context, root string) (unlock func(), err error) {
	if unlock, err = filelock.Transient(ctx, filepath.Join(root, "scrum-worktrees.lock")); err != nil {
		return nil, fmt.Errorf("lock the worktrees: %w", err)
	}
	return unlock, nil
}

// reclaim returns the worktrees that the sprint's earlier drivers claimed under this root.
func (r *Runner) reclaim(ctx context.Context) ([]*gitops.Worktree, error) {
	worktrees, err := worktreesOf(r.Repo, r.Sprint)
	worktrees = immutable.Filter(worktrees, func(w *gitops.Worktree) bool {
		return w.Owner != "" && filepath.Dir(siblings.SlotOf(w.Dir)) == r.Dir
	})
	if err != nil || len(worktrees) == 0 {
		return nil, err
	}
	unlock, err := lockRoot(ctx, r.root())
	if err != nil {
		return nil, err
	}
	defer unlock()
	// A driver that died as it claimed or gave up a worktree left it marked as a spare too.
	for _, w := range worktrees {
		err = errors.Join(err, os.RemoveAll(spareMark(siblings.SlotOf(w.Dir))))
	}
	return worktrees, err
}

// furnish gives a slot a worktree from which the commit's siblings resolve, and
// reports whether it had to claim one. The slot holds no unsaved work.
func (r *Runner) furnish(ctx context.Context, s *slot, want preference) (claimed bool, err error) {
	needed := r.siblingsAt(ctx, want.commit)
	if claimed = s.Dir == ""; claimed {
		w, err := r.claim(ctx, want, needed)
		if err != nil {
			return false, fmt.Errorf("claim a worktree in %s: %w", r.Dir, err)
		}
		r.pool.replace(s, w)
	}
	old, dir := s.Worktree, siblings.SlotOf(s.Dir)
	if needed.Fit(dir, old.Dir) {
		return claimed, nil
	}
	// An install holds its own path, so it cannot be moved. One of the two records always holds the slot.
	w := r.worktreeIn(dir, needed)
	if err := old.Delete(ctx); err != nil {
		return false, err
	}
	if err := w.Register(); err != nil {
		return false, err
	}
	r.pool.replace(s, w)
	return claimed, old.Unregister(ctx)
}

// worktreeIn returns the sprint's worktree for an empty slot.
func (r *Runner) worktreeIn(slot string, needed siblings.Set) *gitops.Worktree {
	return r.owned(needed.Place(slot, strings.TrimPrefix(filepath.Base(slot), slotPrefix)))
}

func (r *Runner) owned(dir string) *gitops.Worktree {
	w := r.Repo.Worktree(dir)
	w.Owner = string(r.Sprint)
	return w
}

// claim makes a spare the sprint's, or else an unused slot.
func (r *Runner) claim(ctx context.Context, want preference, needed siblings.Set) (*gitops.Worktree, error) {
	unlock, err := lockRoot(ctx, r.root())
	if err != nil {
		return nil, err
	}
	defer unlock()
	registered, err := r.Repo.Worktrees()
	if err != nil {
		return nil, err
	}
	taken := immutable.Map(registered, func(w *gitops.Worktree) string { return siblings.SlotOf(w.Dir) })
	free := slices.DeleteFunc(sparesIn(r.Dir), func(s spare) bool { return slices.Contains(taken, s.slot) })
	w := r.bestSpare(free, want)
	for number := 1; w == nil; number++ {
		// A slot that is there and on no record may be that of a repository which had this one's path.
		if slot := filepath.Join(r.Dir, slotPrefix+strconv.Itoa(number)); !exists(slot) && !slices.Contains(taken, slot) {
			w = r.worktreeIn(slot, needed)
		}
	}
	if err := w.Register(); err != nil {
		return nil, err
	}
	return w, os.RemoveAll(spareMark(siblings.SlotOf(w.Dir)))
}

// bestSpare returns nil if none suits the job. An agent's is of no use to a check, which would empty it.
func (r *Runner) bestSpare(spares []spare, want preference) *gitops.Worktree {
	if r.Fresh || !r.leavesFiles() {
		return nil
	}
	worktrees := immutable.Map(spares, func(s spare) *gitops.Worktree { return r.owned(filepath.Join(s.slot, s.Worktree)) })
	memos := immutable.Map(worktrees, memoOf)
	current := func(m memo) bool { return m.Setup.Basis == r.basis }
	serves := func(m memo) bool { return m.Use == forChecks || want.use != forChecks }
	for _, suits := range []func(memo) bool{
		func(m memo) bool { return current(m) && m.Use == want.use && want.setup.isFrom(m.Setup.Tree) },
		func(m memo) bool { return current(m) && serves(m) && m.Use == forAgents },
		func(m memo) bool { return current(m) && serves(m) },
		// It is emptied, and so takes no more room.
		func(m memo) bool { return !current(m) },
	} {
		if at := slices.IndexFunc(memos, suits); at >= 0 {
			return worktrees[at]
		}
	}
	return nil
}

// siblingsAt searches a commit's files once, for all the jobs that are given it.
func (r *Runner) siblingsAt(ctx context.Context, commit gitops.Hash) siblings.Set {
	known, ok := r.siblings.Load(commit)
	if !ok {
		// A search that was cut short would be remembered as one that found nothing.
		files := r.Repo.Files(context.WithoutCancel(ctx), commit)
		known, _ = r.siblings.LoadOrStore(commit, siblings.Find(r.Repo.Root, files))
	}
	return known.(siblings.Set)
}

// linkSiblings gives a check only what the manifests name. An agent may be about to name more.
func (r *Runner) linkSiblings(ctx context.Context, l *lease, o prepareOptions) error {
	l.siblings = r.siblingsAt(ctx, o.commit)
	if o.draft != "" {
		l.siblings = l.siblings.With(r.siblingsAt(ctx, o.draft))
	}
	if o.use == forAgents {
		l.siblings = l.siblings.With(r.neighbours())
	}
	if err := l.siblings.Link(l.Worktree); err != nil {
		return fmt.Errorf("link the directories beside the checkout: %w", err)
	}
	return nil
}
