package gitops

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// exportLargeFiles copies the LFS files that were added or downloaded here to the
// user's store. In the other direction, git-lfs follows the borrowed objects by itself.
//
// A checkout cannot be given the user's store as lfs.storage: git-lfs would take
// that for the store of a remote on this machine too.
func (w *Worktree) exportLargeFiles() error {
	store := w.inGitDir("lfs/objects")
	if !pathExists(store) {
		return nil
	}
	return fs.WalkDir(os.DirFS(store), ".", func(name string, entry fs.DirEntry, err error) error {
		target := filepath.Join(w.settings.lfsStorage, "objects", name)
		if err != nil || !entry.Type().IsRegular() || pathExists(target) {
			return err
		}
		return copyWhole(filepath.Join(store, name), target)
	})
}

// copyWhole makes a copy that is either complete and on the disk, or not there.
func copyWhole(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := makeFolder(filepath.Dir(to)); err != nil {
		return err
	}
	target, err := os.CreateTemp(filepath.Dir(to), "tmp-")
	if err != nil {
		return err
	}
	defer os.Remove(target.Name())
	_, err = io.Copy(target, source)
	if err := errors.Join(err, target.Chmod(0o644), target.Sync(), target.Close()); err != nil {
		return err
	}
	return os.Rename(target.Name(), to)
}
