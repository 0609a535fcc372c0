package pool

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"syscall"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
)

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

// TightestDisk returns the folder, of those that jobs write to, with the fewest bytes free.
func TightestDisk(repo *gitops.Repository, workspace config.Workspace) (tightest string, free uint64, err error) {
	pool, err := poolDir(repo, "sprint", workspace.Root)
	if err != nil {
		return "", 0, err
	}
	free = math.MaxUint64
	for _, dir := range []string{repo.CommonDir, filepath.Dir(filepath.Dir(pool)), os.TempDir()} {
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
