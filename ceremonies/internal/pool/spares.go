package pool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/siblings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// maxSpareBytes bounds the disk that the spares of all repositories under one root take.
const maxSpareBytes = 5_000_000_000

const (
	spareFile = "scrum-spare.json"
	// evictedPrefix starts the name of a directory that is being deleted.
	evictedPrefix = "scrum-evicted-"
)

// spare is a slot that no sprint has. It holds what workspace.keep covered, at the
// path where that was installed, and neither a checkout nor a repository.
type spare struct {
	// Worktree is the path from the slot.
	Worktree string `json:"worktree"`
	// Repository is the git directory of the user's.
	Repository string    `json:"repository"`
	Bytes      int64     `json:"bytes"`
	LastUsed   time.Time `json:"last_used"`

	slot string
}

func spareMark(slot string) string { return filepath.Join(slot, spareFile) }

// sparesIn returns the spares in the directories of repositories, the most recently used first.
func sparesIn(pools ...string) (spares []spare) {
	for _, pool := range pools {
		for _, slot := range dirsIn(pool, slotPrefix) {
			if s := (spare{slot: slot}); jsonfile.Read(spareMark(slot), &s) == nil && filepath.IsLocal(s.Worktree) {
				spares = append(spares, s)
			}
		}
	}
	slices.SortStableFunc(spares, func(a, b spare) int { return b.LastUsed.Compare(a.LastUsed) })
	return spares
}

// dirsIn returns the directories in one, which need not exist, whose names have the prefix. It follows no link.
func dirsIn(dir, prefix string) (dirs []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) {
			dirs = append(dirs, filepath.Join(dir, entry.Name()))
		}
	}
	return dirs
}

// KeepSpares saves what agents left in the worktrees that this Runner has used, and
// makes spares of those that hold an install. Follow it with Remove. No job may be running.
func (r *Runner) KeepSpares(ctx context.Context) error {
	if err := r.closeOpenCalls(ctx); err != nil {
		return err
	}
	used := immutable.Filter(r.pool.drain(), func(s *slot) bool {
		return !r.Fresh && len(r.keep) > 0 && s.Commit() != "" && s.memo.Setup.Basis == r.basis && !s.memo.Setup.Lent
	})
	if len(used) == 0 {
		return nil
	}
	iter.ForEach(used, func(s **slot) {
		_ = r.keepSpare(ctx, *s) // Remove takes what could not be kept
	})
	_, err := evict(ctx, r.root(), r.spareLimit, func(spare) bool { return false })
	return err
}

func (r *Runner) keepSpare(ctx context.Context, s *slot) error {
	if err := r.strip(ctx, s); err != nil {
		return err
	}
	dir := siblings.SlotOf(s.Dir)
	size, files := diskUsage(s.Dir)
	if files == 0 {
		return nil
	}
	mark := spare{Worktree: strings.TrimPrefix(s.Dir, dir+"/"), Repository: r.Repo.CommonDir, Bytes: size, LastUsed: time.Now()}
	// The mark comes first: a slot that has neither a mark nor a record would stay for ever.
	if err := jsonfile.Write(spareMark(dir), mark); err != nil {
		return err
	}
	return s.Unregister(ctx)
}

// strip leaves what the next job's checkout would have kept, without the copies of the user's files.
func (r *Runner) strip(ctx context.Context, s *slot) error {
	commit := s.Commit()
	if err := s.Acquire(ctx, commit); err != nil {
		return err
	}
	defer s.Release()
	if err := r.noteChangedManifests(s); err != nil {
		return err
	}
	keep := r.kept(s.memo.Setup)
	if err := s.Checkout(ctx, commit, keep); err != nil {
		return err
	}
	m := memoOf(s.Worktree)
	m.Setup.Stripped = true
	// What the setup did inside a submodule goes with that.
	if exists(filepath.Join(s.Dir, ".gitmodules")) {
		m.Setup.Digest = ""
	}
	if err := errors.Join(s.saveMemo(m), r.copies.RemoveFrom(s.Dir), siblings.Set{}.Link(s.Worktree)); err != nil {
		return err
	}
	return s.Strip(ctx, keep.Patterns)
}

// diskUsage returns the bytes that a directory takes, and counts what it holds besides directories.
func diskUsage(dir string) (bytes int64, files int) {
	const blockSize = 512
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * blockSize
		}
		if !entry.IsDir() {
			files++
		}
		return nil
	})
	return bytes, files
}

// FreeSpares removes a repository's spares, and those of repositories that are gone.
// It takes the setting workspace.root, and returns the bytes that it freed.
func FreeSpares(ctx context.Context, repo *gitops.Repository, root string) (freed int64, err error) {
	pool, err := poolDir(repo, root)
	if err != nil || !exists(filepath.Dir(pool)) {
		return 0, nil // there is no place where any could be
	}
	return evict(ctx, filepath.Dir(pool), maxSpareBytes, func(s spare) bool { return filepath.Dir(s.slot) == pool })
}

// evict removes the spares that are unwanted or whose repository is gone, and the
// least recently used of those that do not fit in the limit.
func evict(ctx context.Context, root string, limit int64, unwanted func(spare) bool) (freed int64, err error) {
	unlock, err := lockRoot(ctx, root)
	if err != nil {
		return 0, err
	}
	pools, room := dirsIn(root, ""), limit
	for _, s := range sparesIn(pools...) {
		// One that could never fit does not take the others with it.
		if s.Bytes <= limit && !unwanted(s) && exists(s.Repository) {
			if room -= s.Bytes; room >= 0 {
				continue
			}
		}
		freed += s.Bytes
		err = errors.Join(err, setAside(s.slot))
	}
	// Deleting takes long, and nobody need wait for it.
	unlock()
	for _, pool := range pools {
		for _, dir := range dirsIn(pool, evictedPrefix) {
			err = errors.Join(err, gitops.RemoveAll(dir))
			removeEmptyParents(dir)
		}
	}
	if err != nil {
		return freed, fmt.Errorf("remove the installs that were kept: %w", err)
	}
	return freed, nil
}

// setAside renames a slot, so that whoever evicts next deletes it if this process cannot.
func setAside(slot string) error {
	return os.Rename(slot, filepath.Join(filepath.Dir(slot), fmt.Sprintf("%s%d-%s", evictedPrefix, time.Now().UnixNano(), filepath.Base(slot))))
}
