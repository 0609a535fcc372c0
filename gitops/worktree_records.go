package gitops

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// recordsDir, in the user's git directory, has a file for each worktree, which
// holds its path. So a worktree is found wherever it was put.
const recordsDir = "scrum-worktrees"

// Worktree returns the worktree at dir, an absolute path free of symbolic
// links. Nothing is written until it is first held.
func (r *Repository) Worktree(dir string) *Worktree {
	return &Worktree{Dir: dir, repo: r, gitDir: dir + ".git"}
}

// Worktrees returns those that have been held and not removed, sorted by folder,
// also if that is gone. A copy of a repository does not have the original's.
func (r *Repository) Worktrees() ([]*Worktree, error) {
	records, err := pathsIn(filepath.Join(r.CommonDir, recordsDir))
	if err != nil {
		return nil, fmt.Errorf("list worktrees: %w", err)
	}
	var worktrees []*Worktree
	for _, record := range records {
		if w := r.Worktree(readTrimmed(record)); w.record() == record && !w.foreign() {
			worktrees = append(worktrees, w)
		}
	}
	slices.SortFunc(worktrees, func(a, b *Worktree) int { return strings.Compare(a.Dir, b.Dir) })
	return worktrees, nil
}

// key names the worktree's record and its refs in the user's repository.
func (w *Worktree) key() string {
	sum := sha256.Sum256([]byte(w.Dir))
	return fmt.Sprintf("%x", sum[:8])
}

func (w *Worktree) record() string { return filepath.Join(w.repo.CommonDir, recordsDir, w.key()) }

// foreign reports whether the worktree borrows from another repository that still exists.
func (w *Worktree) foreign() bool {
	lender, err := os.Stat(pathIn(w.inGitDir(alternatesFile), ""))
	own, ownErr := os.Stat(filepath.Join(w.repo.CommonDir, "objects"))
	return err == nil && ownErr == nil && !os.SameFile(lender, own)
}

func (w *Worktree) register() (err error) {
	if readTrimmed(w.record()) == w.Dir {
		return nil
	}
	// Another sprint may remove the directory of records as it empties it.
	for range 10 {
		if err = replaceFile(w.record(), []byte(w.Dir+"\n"), 0o644); !errors.Is(err, os.ErrNotExist) {
			break
		}
	}
	return err
}

// Remove deletes the worktree's files, its repository and all trace of it in the user's. It can be repeated.
func (w *Worktree) Remove(ctx context.Context) error {
	if err := w.remove(ctx); err != nil {
		return fmt.Errorf("remove the worktree: %w", err)
	}
	return nil
}

func (w *Worktree) remove(ctx context.Context) error {
	defer w.Release()
	if w.held == nil && pathExists(w.gitDir) {
		if err := w.lock(ctx); err != nil {
			return err
		}
	}
	if err := errors.Join(removeFolder(w.Dir), removeFolder(w.gitDir), w.unpin(ctx)); err != nil {
		return err
	}
	if err := os.RemoveAll(w.record()); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(w.record())) // stays if it holds other records
	return nil
}
