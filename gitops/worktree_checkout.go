package gitops

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// ErrDoesNotApply means that a commit's changes could not be put into a worktree.
var ErrDoesNotApply = errors.New("the changes do not apply")

// Checkout makes the worktree a full, detached checkout of commit, whatever state it
// is in, and runs no hook. Untracked and ignored files are deleted, except those in
// keep, and so is all that a job added to the repository.
func (w *Worktree) Checkout(ctx context.Context, commit Hash, keep Keep) error {
	err := w.recycle(ctx, commit, keep)
	if err != nil && ctx.Err() == nil {
		err = w.recreate(ctx, commit)
	}
	if stderrHas(err, "smudge filter", "filter-process") {
		// The cause is not wrapped, so that RetryOnPrune does not repeat the work.
		return fmt.Errorf("check out %s: a filter failed. For LFS, see that git-lfs is installed and that `git lfs fetch` works: %s", commit.Short(), errorText(err))
	} else if err != nil {
		return fmt.Errorf("check out %s in %s: %w", commit.Short(), w.Dir, err)
	}
	return nil
}

func (w *Worktree) recycle(ctx context.Context, commit Hash, keep Keep) error {
	found, err := w.inspect(keep)
	w.handed = handover{}
	if err := errors.Join(err, w.emptyRepository(ctx, commit, "modules", ownIndex, memoFile)); err != nil {
		return err
	}
	// Git only warns of what it could not remove, such as a submodule's files.
	warned, err := w.gitWithUserObjects(ownIndex, "checkout", "--quiet", "--force", "--detach", string(commit), "--").runForWarning(ctx)
	if err := errors.Join(err, w.exportLargeFiles()); err != nil {
		return err
	}
	if warned {
		found = leftovers{unmatched: true, keptIfIgnored: len(keep.Patterns) > 0}
	}
	if err := w.checkTreeExists(ctx, commit); err != nil {
		return err
	}
	if err := w.clean(ctx, found, keep); err != nil {
		return err
	}
	if err := w.shareHooks(); err != nil {
		return err
	}
	return w.handOver(commit, keep.Patterns)
}

func (w *Worktree) clean(ctx context.Context, found leftovers, keep Keep) (err error) {
	if found.unmatched {
		err = w.gitWithIndex(ownIndex, append([]string{"clean", "-qffdx"}, excluding(keep.Patterns)...)...).run(ctx)
	}
	if found.keptIfIgnored && err == nil {
		err = w.gitWithIndex(ownIndex, append([]string{"clean", "-qffd"}, excluding(keep.Unignored)...)...).run(ctx)
	}
	return err
}

// checkTreeExists fails if the commit's tree was pruned. Git 2.39 checks that out
// silently as an empty tree.
func (w *Worktree) checkTreeExists(ctx context.Context, commit Hash) error {
	index, err := os.Open(w.inGitDir(ownIndex))
	if err != nil {
		return err
	}
	defer index.Close()
	var header struct{ Signature, Version, Entries uint32 }
	if err := binary.Read(index, binary.BigEndian, &header); err != nil || header.Entries > 0 {
		return err
	}
	wanted, err := w.repo.ReadCommit(ctx, commit)
	if err != nil || wanted.Tree == emptyTree {
		return err
	}
	return fmt.Errorf("tree %s: %w", wanted.Tree.Short(), ErrNotFound)
}

func (w *Worktree) recreate(ctx context.Context, commit Hash) error {
	if err := w.wipe(ctx, commit); err != nil {
		return err
	}
	return w.recycle(ctx, commit, Keep{})
}

// Purge removes everything that a job can have made or changed, for a next job that
// must trust the files. If the index can still be trusted, it keeps the files of
// commit that are as git wrote them; otherwise it keeps none. Follow it with
// Checkout.
func (w *Worktree) Purge(ctx context.Context, commit Hash) error {
	if !w.indexTrusted() || pathExists(w.inGitDir("modules")) || w.hasStrayGitFiles() {
		return w.wipe(ctx, commit)
	}
	if err := w.Checkout(ctx, commit, Keep{}); err != nil {
		return err
	}
	// Git cleans nothing in a submodule's directory, even one that it never filled.
	entries, err := w.gitWithIndex(ownIndex, "ls-files", "-z", "--stage").listed(ctx)
	if err != nil || !slices.ContainsFunc(entries, isSubmodule) {
		return err
	}
	return w.wipe(ctx, commit)
}

// wipe deletes every file of the worktree and all that git remembers of them.
func (w *Worktree) wipe(ctx context.Context, commit Hash) error {
	w.handed = handover{}
	if err := errors.Join(w.emptyRepository(ctx, commit), forceRemove(w.Dir), w.relink()); err != nil {
		return fmt.Errorf("wipe the worktree: %w", err)
	}
	return nil
}

// Apply puts a commit's changes into a fresh checkout, uncommitted and unstaged.
// After ErrDoesNotApply the worktree needs another Checkout.
func (w *Worktree) Apply(ctx context.Context, changes Hash) error {
	err := w.gitWithUserObjects(ownIndex, "cherry-pick", "--no-commit", string(changes)).run(ctx)
	if _, refused := errors.AsType[*Error](err); refused {
		return fmt.Errorf("%w: %w", ErrDoesNotApply, err)
	} else if err != nil {
		return err
	}
	return errors.Join(w.exportLargeFiles(), os.RemoveAll(w.inGitDir("MERGE_MSG")))
}

// Restore undoes what has happened to tracked files since Checkout and Apply.
func (w *Worktree) Restore(ctx context.Context) error {
	return w.gitWithUserObjects(ownIndex, "checkout-index", "--all", "--force", "--index").run(ctx)
}

// Tracked lists the files that Checkout and Apply put in place.
func (w *Worktree) Tracked(ctx context.Context) ([]string, error) {
	return w.gitWithIndex(ownIndex, "ls-files", "-z").listed(ctx)
}

// Untracked lists every other file, ignored or not, that matches none of the
// patterns. A directory with no tracked file is one entry, which ends in a slash.
func (w *Worktree) Untracked(ctx context.Context, except []string) ([]string, error) {
	args := []string{"ls-files", "-z", "--others", "--directory", "--no-empty-directory"}
	return w.gitWithIndex(ownIndex, append(args, excluding(except)...)...).listed(ctx)
}

// RemoveUntracked deletes paths that Untracked has just listed, read-only ones too.
func (w *Worktree) RemoveUntracked(paths []string) error {
	for _, path := range paths {
		if err := forceRemove(filepath.Join(w.Dir, path)); err != nil {
			return err
		}
	}
	return nil
}
