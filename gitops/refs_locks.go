package gitops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// lockGrace is far longer than a live git holds the lock of a ref.
const lockGrace = 2 * time.Second

// ClearLocks removes the lock files that a killed git left on the refs whose
// names start with one of the prefixes. The caller must be the only writer of
// those refs. Since `git gc` locks any ref for an instant, a lock is removed
// only once it is two seconds old, and ClearLocks waits for that.
func (r *Repository) ClearLocks(prefixes ...string) error {
	var locks []string
	err := fs.WalkDir(os.DirFS(r.CommonDir), "refs", func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil // Git removes folders as they empty.
		}
		if err != nil {
			return err
		}
		ref, isLock := strings.CutSuffix(name, ".lock")
		if isLock && !entry.IsDir() && slices.ContainsFunc(prefixes, Ref(ref).hasPrefix) {
			locks = append(locks, filepath.Join(r.CommonDir, name))
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("look for stale locks: %w", err)
	}
	for _, lock := range locks {
		if err := clearStaleLock(lock, lockGrace); err != nil {
			return err
		}
	}
	return nil
}

// deletionGrace allows for `git pack-refs`, which reads every ref under that lock.
const deletionGrace = 10 * time.Second

// ClearDeletionLock removes the lock on packed-refs that a git leaves if it is
// killed while it deletes a ref. One that is rewriting that file keeps its lock.
func (r *Repository) ClearDeletionLock() error {
	packed := filepath.Join(r.CommonDir, "packed-refs")
	if pathExists(packed + ".new") {
		return nil
	}
	return clearStaleLock(packed+".lock", deletionGrace)
}

// clearStaleLock removes a lock file that outlasts the grace period.
func clearStaleLock(path string, grace time.Duration) error {
	first, err := os.Lstat(path)
	if err != nil {
		return nil // No lock, or a fault that git will name better.
	}
	for stale := time.Now().Add(grace - max(0, time.Since(first.ModTime()))); time.Now().Before(stale); {
		time.Sleep(10 * time.Millisecond)
		if now, err := os.Lstat(path); err != nil || !now.ModTime().Equal(first.ModTime()) {
			return nil
		}
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("remove a stale lock: %w", err)
	}
	return nil
}
