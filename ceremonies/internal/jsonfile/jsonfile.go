// Package jsonfile keeps small records on disk, so that a crash never leaves half of one.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/internal/atomicfile"
)

// Write replaces a file as a whole, and only with content that is on disk.
func Write(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.WriteSynced(path, bytes.NewReader(content), 0o600)
}

// WriteWithDirs is Write into a directory that may not exist yet.
func WriteWithDirs(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return Write(path, value)
}

// List returns the paths of the finished files in a directory, which may not exist yet.
func List(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Read decodes a file. The error is fs.ErrNotExist where there is none.
func Read(path string, value any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}
