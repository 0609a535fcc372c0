package pool

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// cacheMarker is how Cargo and other tools mark a directory whose contents they
// check against the sources themselves: https://bford.info/cachedir/.
const cacheMarker = "CACHEDIR.TAG"

// leftovers are the untracked paths that workspace.keep has spared in a worktree.
type leftovers struct {
	// installed are those that a setup wrote to, or may have, and those that are not marked as caches.
	installed []string
	// caches are the rest, such as Cargo's target, each with the time of its last change.
	caches map[string]time.Time
}

func (r *Runner) findLeftovers(ctx context.Context, l *lease, last setupStamp) (leftovers, error) {
	paths, err := l.Untracked(ctx, r.copies.patterns)
	found := leftovers{caches: map[string]time.Time{}}
	for _, path := range paths {
		bySetup := !last.Finished || slices.ContainsFunc(last.Installed, func(installed string) bool { return overlap(installed, path) })
		if _, unmarked := os.Stat(filepath.Join(l.Dir, path, cacheMarker)); bySetup || unmarked != nil {
			found.installed = append(found.installed, path)
		} else {
			found.caches[path] = lastChange(filepath.Join(l.Dir, path))
		}
	}
	return found, err
}

func (found leftovers) isUntouchedCache(dir, path string) bool {
	changed, ok := found.caches[path]
	return ok && changed.Equal(lastChange(filepath.Join(dir, path)))
}

// overlap reports whether two paths are the same, or one is inside the other.
func overlap(a, b string) bool {
	a, b = filepath.Clean(a)+"/", filepath.Clean(b)+"/"
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

// lastChange returns the latest modification time at or under a path.
func lastChange(path string) (latest time.Time) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // what cannot be read, no setup can have written to
		}
		if info, err := entry.Info(); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
		return nil
	})
	return latest
}
