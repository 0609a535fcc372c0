package pool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	// Measuring pauses for minPause, or for pauseFactor times as long as it took.
	minPause    = 100 * time.Millisecond
	pauseFactor = 4
	// setupSlack is the time that a setup gets beyond that of a check.
	setupSlack = config.Duration(time.Minute)
)

// errTooLarge means that a command was stopped at job.Check.MaxGrowth.
var errTooLarge = errors.New("the command wrote too much")

// bounds restrict commands that may run broken code. The zero value restricts nothing.
type bounds struct {
	isolation *sandbox.Isolation
	timeout   config.Duration
	disk      *diskMeter
}

func newBounds(check job.Check, isolation *sandbox.Isolation) (bounds, error) {
	b := bounds{isolation: isolation, timeout: check.Timeout}
	if check.Isolation == "" && check.MaxGrowth == 0 {
		return b, nil
	}
	temp, err := os.MkdirTemp("", "scrum-")
	b.disk = &diskMeter{temp: temp, maxGrowth: check.MaxGrowth}
	return b, err
}

func (b bounds) forSetup() bounds {
	if b.timeout > 0 {
		b.timeout += setupSlack
	}
	return b
}

func (b bounds) release() {
	if b.disk != nil {
		_ = os.RemoveAll(b.disk.temp) // the result stands without it
	}
}

// diskMeter follows the bytes in a worktree, and in the TMPDIR of its commands.
// A nil one does nothing.
type diskMeter struct {
	temp string
	// maxGrowth is zero for commands that are only measured.
	maxGrowth int64
	// first is the size from which growth counts, once measured is set.
	first, peak int64
	measured    bool
}

// watch returns a context that ends if the files outgrow the bound, and a
// function that ends the watch and reports whether they did.
func (m *diskMeter) watch(ctx context.Context, dir string) (watched context.Context, stop func() (overgrown bool)) {
	if m == nil {
		return ctx, func() bool { return false }
	}
	watched, cancel := context.WithCancel(ctx)
	verdict := make(chan bool)
	go func() {
		overgrown := m.awaitTooLarge(watched, dir)
		cancel()
		verdict <- overgrown
	}()
	return watched, func() bool {
		cancel()
		return <-verdict
	}
}

// awaitTooLarge returns false once ctx has ended.
func (m *diskMeter) awaitTooLarge(ctx context.Context, dir string) bool {
	for {
		began := time.Now()
		m.measure(ctx, dir)
		if m.maxGrowth > 0 && m.peak-m.first > m.maxGrowth {
			return true
		}
		if awake.Sleep(ctx, max(minPause, pauseFactor*time.Since(began))) != nil {
			return false
		}
	}
}

// largest returns the greatest size of commands that were only measured.
func (m *diskMeter) largest(ctx context.Context, dir string) int64 {
	if m == nil || m.maxGrowth > 0 {
		return 0
	}
	m.measure(ctx, dir)
	return m.peak
}

func (m *diskMeter) measure(ctx context.Context, dir string) {
	var size int64
	for _, root := range []string{dir, m.temp} {
		err := filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
			// A running command's files come and go.
			if err == nil && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil {
					size += info.Size()
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return
		}
	}
	if !m.measured {
		m.first, m.measured = size, true
	}
	m.peak = max(m.peak, size)
}

// fullDisk is more than nothing, since a program that ran out of space has
// often removed its half-written file by the time we look.
const fullDisk = 8 << 20

// diskFull returns an error if a disk that jobs write to is full.
func (r *Runner) diskFull() error {
	for _, dir := range []string{r.Dir, r.Repo.CommonDir, os.TempDir()} {
		var disk syscall.Statfs_t
		if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
			continue
		}
		if disk.Bavail*uint64(disk.Bsize) < r.minFree || disk.Files > 0 && disk.Ffree == 0 {
			return fmt.Errorf("the disk that holds %s is full: free some space there, and resume", dir)
		}
	}
	return nil
}

// explain puts a full disk ahead of whatever error it caused.
func (r *Runner) explain(err error) error {
	if full := r.diskFull(); full != nil {
		return fmt.Errorf("%w (%w)", full, err)
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}

// TightestDisk returns the directory, of those that jobs write to, with the fewest bytes free.
func TightestDisk(repo *gitops.Repository, workspace config.Workspace) (tightest string, free uint64, err error) {
	pool, err := poolDir(repo, workspace.Root)
	if err != nil {
		return "", 0, err
	}
	free = math.MaxUint64
	for _, dir := range []string{repo.CommonDir, filepath.Dir(pool), os.TempDir()} {
		existing := dir
		for !exists(existing) {
			existing = filepath.Dir(existing)
		}
		var disk syscall.Statfs_t
		if syscall.Statfs(existing, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < free {
			tightest, free = dir, disk.Bavail*uint64(disk.Bsize)
		}
	}
	return tightest, free, nil
}
