package gitops

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scrum-cli/scrum/internal/immutable"
)

func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// pathIn returns the path that one of git's one-line files names after a
// prefix, or "" if it names none.
func pathIn(file, prefix string) string {
	path, ok := strings.CutPrefix(readTrimmed(file), prefix)
	if !ok || path == "" {
		return ""
	}
	return absolute(filepath.Dir(file), path)
}

// absolute resolves a relative path against dir.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// pathsIn lists a directory, which need not exist.
func pathsIn(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return immutable.Map(entries, func(entry fs.DirEntry) string { return filepath.Join(dir, entry.Name()) }), nil
}

// replaceFile writes a file and the directories above it. It never writes
// through a link that somebody left in the file's place.
func replaceFile(path string, content []byte, mode fs.FileMode) error {
	if err := errors.Join(makeDir(filepath.Dir(path)), RemoveAll(path)); err != nil {
		return err
	}
	return os.WriteFile(path, content, mode)
}

// makeDir is os.MkdirAll with retries, since other processes remove empty parents.
func makeDir(path string) (err error) {
	for range 10 {
		if err = os.MkdirAll(path, 0o755); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

// RemoveAll is os.RemoveAll for trees with read-only directories, such as Go's
// module cache. It follows no link.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	grantOwnerBelow(path, 0)
	return os.RemoveAll(path)
}

// grantOwnerBelow gives the owner full access to top and every directory in it, and
// those permissions on every regular file.
func grantOwnerBelow(top string, fileRights fs.FileMode) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			grantOwner(path, 0o700)
		case entry.Type().IsRegular() && fileRights != 0:
			grantOwner(path, fileRights)
		}
		return nil
	})
}

// grantOwner adds the owner's permissions to a file. It ignores a failure, which the
// operation that needs them reports.
func grantOwner(path string, rights fs.FileMode) {
	if info, err := os.Lstat(path); err == nil && info.Mode()&rights != rights {
		_ = os.Chmod(path, info.Mode()|rights)
	}
}

// EmptyDir removes everything in dir but the names given.
func EmptyDir(dir string, except ...string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !slices.Contains(except, entry.Name()) {
			err = errors.Join(err, RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// copyIndex replaces to with from, or with nothing if from is missing. It keeps the
// modification time, which git uses to detect racily clean entries.
func copyIndex(from, to string) error {
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, content, 0o644); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// readTrimmed returns one of git's one-line files, or "" if it cannot be read.
func readTrimmed(path string) string {
	content, _ := os.ReadFile(path)
	return strings.TrimRight(string(content), "\r\n")
}

// syncDirs makes renames durable where it can, concurrently. Some file systems
// cannot sync a directory, and git may have packed a directory away.
func syncDirs(dirs ...string) {
	var syncs sync.WaitGroup
	for _, dir := range dirs {
		syncs.Go(func() {
			if file, err := os.Open(dir); err == nil {
				_ = file.Sync()
				_ = file.Close()
			}
		})
	}
	syncs.Wait()
}

// changeTime is zero for a file that cannot be stat'ed.
func changeTime(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}
