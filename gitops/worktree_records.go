package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Worktrees returns the linked worktrees that git has on record, sorted by
// folder, also those whose folder is gone.
func (r *Repository) Worktrees() ([]*Worktree, error) {
	gitDirs, err := r.linkedGitDirs()
	if err != nil {
		return nil, err
	}
	var worktrees []*Worktree
	for _, gitDir := range gitDirs {
		if link := pathIn(filepath.Join(gitDir, "gitdir"), ""); link != "" {
			worktrees = append(worktrees, &Worktree{Dir: filepath.Dir(link), repo: r, gitDir: gitDir})
		}
	}
	slices.SortFunc(worktrees, func(a, b *Worktree) int { return strings.Compare(a.Dir, b.Dir) })
	return worktrees, nil
}

// linkedGitDirs returns git's record of each linked worktree, which is that
// worktree's git directory.
func (r *Repository) linkedGitDirs() ([]string, error) {
	records := filepath.Join(r.CommonDir, "worktrees")
	entries, err := os.ReadDir(records)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list worktrees: %w", err)
	}
	gitDirs := make([]string, len(entries))
	for i, entry := range entries {
		gitDirs[i] = filepath.Join(records, entry.Name())
	}
	return gitDirs, nil
}

// AddWorktrees returns a locked worktree for each folder, which must be an
// absolute path free of symbolic links. One that git has no record of is
// registered, detached at commit, with nothing checked out and nothing deleted.
//
// Git commands that read every worktree's HEAD can die meanwhile, so add all
// that will be needed before work starts in any.
func (r *Repository) AddWorktrees(ctx context.Context, commit Hash, dirs ...string) ([]*Worktree, error) {
	lock, err := r.lockWorktrees(ctx)
	if err != nil {
		return nil, err
	}
	defer unlockFile(lock)

	known, err := r.Worktrees()
	if err != nil {
		return nil, err
	}
	worktrees := make([]*Worktree, len(dirs))
	for i, dir := range dirs {
		if at := slices.IndexFunc(known, func(w *Worktree) bool { return w.Dir == dir }); at >= 0 {
			worktrees[i] = known[at]
			continue
		}
		worktrees[i] = &Worktree{Dir: dir, repo: r}
		if err := worktrees[i].register(ctx, commit, lock); err != nil {
			return nil, fmt.Errorf("add the worktree %s: %w", dir, err)
		}
	}
	return worktrees, nil
}

func (w *Worktree) register(ctx context.Context, commit Hash, lock *os.File) error {
	// Git wants an empty folder, and what is in this one may be unsaved work.
	aside := w.Dir + ".aside"
	if pathExists(w.Dir) {
		if err := errors.Join(removeFolder(aside), os.Rename(w.Dir, aside)); err != nil {
			return err
		}
	}
	if err := makeFolder(w.Dir); err != nil {
		return err
	}
	add := w.repo.git("worktree", "add", "--quiet", "--detach", "--no-checkout", "--lock", w.Dir, string(commit))
	add.config = []string{noHooks, "worktree.useRelativePaths=false"}
	add.hold = lock
	// A record that is left half written breaks git for the whole repository.
	if err := add.run(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	w.gitDir = pathIn(w.link(), linkPrefix)
	if !pathExists(aside) {
		return nil
	}
	if err := errors.Join(removeFolder(w.Dir), os.Rename(aside, w.Dir)); err != nil {
		return err
	}
	return w.relink()
}

// Remove deletes the worktree's files and git's record of it, and touches no
// other record, as pruning would. It can be repeated.
func (w *Worktree) Remove(ctx context.Context) error {
	defer w.Release()
	if w.held == nil && w.registered() {
		if err := w.lock(ctx); err != nil {
			return fmt.Errorf("remove the worktree: %w", err)
		}
	}
	if err := removeFolder(w.Dir); err != nil {
		return fmt.Errorf("remove the worktree: %w", err)
	}
	lock, err := w.repo.lockWorktrees(ctx)
	if err != nil {
		return err
	}
	defer unlockFile(lock)
	if !w.registered() {
		return nil
	}
	// Without the first of these the record can be pruned, and without the
	// second git no longer reads it.
	for _, name := range []string{"locked", "gitdir", "."} {
		if err := removeFolder(filepath.Join(w.gitDir, name)); err != nil {
			return fmt.Errorf("remove the worktree: %w", err)
		}
	}
	_ = os.Remove(filepath.Dir(w.gitDir)) // stays if it holds other records
	return nil
}

// lockWorktrees keeps other processes, and this one's other goroutines, from
// adding or removing a worktree or dropping a stash entry.
func (r *Repository) lockWorktrees(ctx context.Context) (*os.File, error) {
	lock, err := lockFile(ctx, r.CommonDir, os.O_RDONLY)
	if err != nil {
		return nil, fmt.Errorf("lock the list of worktrees: %w", err)
	}
	return lock, nil
}
