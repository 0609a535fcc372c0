package gitops

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// handover is a worktree as Checkout left it. Every write, rename, deletion or
// chmod gives a file or its folder a new change time, which no program can set,
// so whatever is older than the handover is still as git made it.
type handover struct {
	commit Hash
	// stamp is by the file system's clock, and at by the machine's.
	stamp, at time.Time
	// bare means that no untracked file was kept.
	bare bool
}

// handOver gives the borrower an index of its own, and notes the moment.
func (w *Worktree) handOver(commit Hash, bare bool) error {
	index := w.inGitDir("index")
	if err := copyIndex(w.inGitDir(ownIndex), index); err != nil {
		return err
	}
	// Files are stamped by a clock that ticks every few milliseconds, and what
	// git wrote has to lie in an earlier tick.
	for tries := 0; ; tries++ {
		w.handed = handover{commit: commit, stamp: changeTime(index), at: time.Now(), bare: bare}
		if tries == 10 || w.handed.predates(w.inGitDir(ownIndex)) {
			return nil
		}
		time.Sleep(time.Millisecond)
		_ = os.Chmod(index, 0o644)
	}
}

// Commit returns what this process last checked out here, if anything.
func (w *Worktree) Commit() Hash { return w.handed.commit }

// vouched reports whether our own index is the one that Checkout left.
func (w *Worktree) vouched() bool {
	// A clock that was set back would make new changes look old.
	now := time.Now()
	setBack := now.Round(0).Sub(w.handed.at.Round(0)) < now.Sub(w.handed.at)-time.Millisecond
	return w.handed.commit != "" && !setBack && w.handed.predates(w.inGitDir(ownIndex))
}

// untouched reports whether the worktree holds the tracked files as they were
// checked out, and nothing else. A change in the very tick of the handover
// cannot be told from git's own, and counts.
func (w *Worktree) untouched() bool {
	if !w.handed.bare || !w.vouched() {
		return false
	}
	var (
		touched atomic.Bool
		helpers sync.WaitGroup
		spare   = make(chan struct{}, 8)
		walk    func(dir string)
	)
	walk = func(dir string) {
		folders, ok := w.handed.scan(dir)
		if !ok {
			touched.Store(true)
		}
		for _, folder := range folders {
			if touched.Load() {
				return
			}
			select {
			case spare <- struct{}{}:
				helpers.Go(func() { walk(folder); <-spare })
			default:
				walk(folder)
			}
		}
	}
	walk(w.Dir)
	helpers.Wait()
	return !touched.Load()
}

// scan returns the folders in dir, if it and all its entries predate the handover.
func (h handover) scan(dir string) (folders []string, ok bool) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, false
	}
	folder := os.NewFile(uintptr(fd), dir)
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	for _, name := range append(names, ".") {
		var stat unix.Stat_t
		if unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || !time.Unix(stat.Ctim.Unix()).Before(h.stamp) {
			return nil, false
		}
		if stat.Mode&unix.S_IFMT == unix.S_IFDIR && name != "." {
			folders = append(folders, filepath.Join(dir, name))
		}
	}
	return folders, err == nil
}

func (h handover) predates(path string) bool {
	changed := changeTime(path)
	return !changed.IsZero() && changed.Before(h.stamp)
}

// changeTime is zero for a file that cannot be seen.
func changeTime(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}
