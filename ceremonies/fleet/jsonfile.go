package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// writeJSON replaces a file as a whole, and only with content that is on disk.
func writeJSON(path string, value any) error { return replaceFile(path, value, (*os.File).Sync) }

// writeJSONUnsynced is writeJSON for what changes every second, and may be lost with the machine.
func writeJSONUnsynced(path string, value any) error {
	return replaceFile(path, value, func(*os.File) error { return nil })
}

func replaceFile(path string, value any, flush func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(value), flush(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s cannot be read (%w): delete it", path, err)
	}
	return nil
}

// jsonFiles lists the files of a folder that writeJSON has finished.
func jsonFiles(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // It is made with its first file.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}
