package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Mirror is Follow for a file that the program replaces by a rename, which no
// mount allows. It keeps a copy in a directory that sandboxes can write.
//
// All who mirror the file share that copy, and the last to stop removes it. One
// that a crash left behind is still copied back if it is the newer.
func Mirror(path, copyPath string) (stop func(), _ error) {
	users := flock.New(copyPath + ".users")
	if err := users.RLock(); err != nil {
		return nil, err
	}
	if err := provideCopy(path, copyPath); err != nil {
		return nil, errors.Join(err, users.Unlock())
	}
	update := func(minAge time.Duration) error {
		copied, err := os.OpenFile(copyPath, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		defer copied.Close()
		return copyNewer(copied, path, minAge)
	}
	_ = update(0) // The next turn tries again.
	stopUpdating := keepUpdating(update)
	return func() {
		stopUpdating()
		_ = users.Unlock()
		if last, _ := users.TryLock(); last && update(0) == nil {
			_ = os.Remove(copyPath)
		}
		_ = users.Unlock()
	}, nil
}

// provideCopy makes a missing copy, whole and with the original's time, or not at all.
func provideCopy(path, copyPath string) error {
	original, err := os.Open(path)
	if err != nil {
		return err
	}
	defer original.Close()
	info, err := original.Stat()
	if err != nil {
		return err
	}
	copied, err := os.CreateTemp(filepath.Dir(copyPath), "new-")
	if err != nil {
		return err
	}
	defer os.Remove(copied.Name())
	if err := errors.Join(overwrite(copied, original, info.ModTime()), copied.Close()); err != nil {
		return err
	}
	if err := os.Link(copied.Name(), copyPath); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
