package filelock

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Transient is Lock on a file that exists only while somebody holds the lock, so
// that its directory can be removed when it is otherwise empty. It makes that
// directory if need be.
func Transient(ctx context.Context, path string) (unlock func(), _ error) {
	for tries := 0; ; tries++ {
		file, err := lockWithDirs(ctx, path)
		if errors.Is(err, fs.ErrNotExist) && tries < maxTries {
			continue // the directory was removed meanwhile
		} else if err != nil {
			return nil, err
		}
		if isAt(file, path) {
			return func() {
				_ = os.Remove(path) // one that stays is locked and removed by the next
				Unlock(file)
			}, nil
		}
		Unlock(file)
	}
}

const maxTries = 100

func lockWithDirs(ctx context.Context, path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return Lock(ctx, path)
}

// isAt reports whether an open file is still the one at its path.
func isAt(file *os.File, path string) bool {
	opened, err := file.Stat()
	current, currentErr := os.Stat(path)
	return err == nil && currentErr == nil && os.SameFile(opened, current)
}
