package adapter

import (
	"errors"
	"os"
	"path/filepath"
)

// ReplaceFile writes a file so that a reader finds the old one or the whole new one.
func ReplaceFile(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), "new-")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
