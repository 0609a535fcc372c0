package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// LinkedWorktree is one of git's own, which shares the user's refs. That is how
// the first release stored a job's work, and a sprint may still have some.
type LinkedWorktree struct {
	Dir string

	repo   *Repository
	record string
}

// LinkedWorktrees returns the worktrees that git has registered, even if their directory is gone.
func (r *Repository) LinkedWorktrees() ([]LinkedWorktree, error) {
	records, err := r.linkedGitDirs()
	var worktrees []LinkedWorktree
	for _, record := range records {
		link := pathIn(filepath.Join(record, "gitdir"), "")
		// A copy of a repository has the original's worktrees on record.
		owner := pathIn(link, linkPrefix)
		if foreign := owner != record && pathExists(filepath.Join(owner, "commondir")); link != "" && !foreign {
			worktrees = append(worktrees, LinkedWorktree{Dir: filepath.Dir(link), repo: r, record: record})
		}
	}
	return worktrees, err
}

// Adopt turns it into a Worktree, with its files, its branch and its HEAD. It can be repeated.
func (l LinkedWorktree) Adopt(ctx context.Context) error {
	if err := l.repo.Worktree(l.Dir).adopt(ctx, l.record); err != nil {
		return fmt.Errorf("take over the worktree %s: %w", l.Dir, err)
	}
	return nil
}

func (w *Worktree) adopt(ctx context.Context, record string) error {
	// Git runs in the record, since the directory may be gone.
	head, err := (&Worktree{Dir: record, gitDir: record}).position(ctx)
	if err != nil {
		return err
	}
	if head.Commit == "" {
		err = w.Register()
	} else {
		err = w.adoptAt(ctx, head, record)
	}
	if err != nil {
		return err
	}
	// Without this file git no longer reads the record, so it never sees a partly deleted one.
	if err := errors.Join(os.Remove(filepath.Join(record, "gitdir")), RemoveAll(record)); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(record)) // stays if it holds other records
	return nil
}

func (w *Worktree) adoptAt(ctx context.Context, head Position, record string) error {
	defer w.Release()
	deleted := !pathExists(w.link())
	if err := w.Acquire(ctx, head.Commit); err != nil {
		return err
	}
	if deleted {
		// Whoever saves the work has to know that missing files are not deletions.
		defer os.Remove(w.link())
	}
	if err := w.ShareRefs(ctx, ShareOptions{Commit: head.Commit}); err != nil {
		return err
	}
	for _, marker := range operationMarkers {
		if pathExists(filepath.Join(record, marker.file)) {
			if err := replaceFile(w.inGitDir(marker.file), nil, 0o644); err != nil {
				return err
			}
		}
	}
	if head.Branch == "" {
		return nil
	}
	return w.git("symbolic-ref", "HEAD", string(BranchRef(head.Branch))).run(ctx)
}
