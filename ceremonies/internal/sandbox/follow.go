package sandbox

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// followInterval is also how long a write is given to finish before it is copied.
const followInterval = 100 * time.Millisecond

// Follow keeps a small file that a sandbox is about to mount equal to the one
// at its path, until stop is called.
//
// A mount holds on to its file. Once a program outside renames another over it,
// neither would see what the other writes. From then on the newer is copied to the older.
func Follow(path string) (stop func()) {
	mounted, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return func() {} // The sandbox cannot write it either.
	}
	stopUpdating := keepUpdating(func(minAge time.Duration) error { return copyNewer(mounted, path, minAge) })
	return func() {
		stopUpdating()
		_ = mounted.Close() // What was written is there already.
	}
}

// keepUpdating calls update at every interval, and once more when it is stopped.
func keepUpdating(update func(minAge time.Duration) error) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				_ = update(0) // Nothing more can be done for it.
				return
			case <-time.After(followInterval):
				_ = update(followInterval) // The next turn tries again.
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// copyNewer leaves alone a file that was written less than minAge ago.
func copyNewer(mounted *os.File, path string, minAge time.Duration) error {
	current, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer current.Close()
	mountedInfo, err := mounted.Stat()
	if err != nil {
		return err
	}
	currentInfo, err := current.Stat()
	if err != nil || os.SameFile(mountedInfo, currentInfo) {
		return err
	}
	from, to, written := current, mounted, currentInfo.ModTime()
	if mountedInfo.ModTime().After(written) {
		from, to, written = mounted, current, mountedInfo.ModTime()
	}
	if time.Since(written) < minAge {
		return nil
	}
	return overwrite(to, from, written)
}

// overwrite writes in place, where other sandboxes see it too. It keeps the
// time of the original, so that a copy never passes for a later write.
func overwrite(to, from *os.File, written time.Time) error {
	want, err := contents(from)
	if err != nil || len(want) == 0 {
		return err
	}
	if have, err := contents(to); err != nil || bytes.Equal(have, want) {
		return err
	}
	if _, err := to.WriteAt(want, 0); err != nil {
		return err
	}
	if err := to.Truncate(int64(len(want))); err != nil {
		return err
	}
	at := unix.NsecToTimeval(written.Truncate(time.Microsecond).UnixNano())
	return unix.Futimes(int(to.Fd()), []unix.Timeval{at, at})
}

func contents(file *os.File) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
}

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
	if err := ensureCopy(path, copyPath); err != nil {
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

// ensureCopy makes a missing copy, whole and with the original's time, or not at all.
func ensureCopy(path, copyPath string) error {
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
