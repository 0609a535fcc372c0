// Package atomicfile replaces files so that a reader finds either the old
// content or all of the new, even if this process is killed.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write does not wait for the disk, so the content may be lost with the machine.
func Write(path string, content io.Reader, mode fs.FileMode) error {
	return write(path, content, mode, false)
}

// WriteSynced replaces the file only once the content is on the disk.
func WriteSynced(path string, content io.Reader, mode fs.FileMode) error {
	return write(path, content, mode, true)
}

func write(path string, content io.Reader, mode fs.FileMode, sync bool) error {
	file, err := os.CreateTemp(filepath.Dir(path), "tmp-")
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	err = errors.Join(err, file.Chmod(mode))
	if sync {
		err = errors.Join(err, file.Sync())
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
