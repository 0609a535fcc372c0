package local

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// fullDisk is more than nothing, since a program that ran out of space has
// often removed its half-written file by the time we look.
const fullDisk = 8 << 20

// diskFull returns an error if a disk that jobs write to is full.
func (r *Runner) diskFull() error {
	for _, dir := range []string{r.dir, r.Repo.CommonDir, os.TempDir()} {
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

// writeJSON replaces a file as a whole, and only with content that is on disk.
func writeJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}

func readJSON(path string, value any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}
