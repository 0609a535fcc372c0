package local

import (
	"math"
	"os"
	"path/filepath"
	"syscall"

	"github.com/scrum-cli/scrum/gitops"
)

// TightestDisk returns the folder, of those that jobs write to, with the fewest bytes free.
func TightestDisk(repo *gitops.Repository) (tightest string, free uint64, err error) {
	pool, err := poolDir(repo, "sprint")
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
