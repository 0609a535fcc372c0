package fleet

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/internal/atomicfile"
)

// writeJSON is jsonfile.Write into a folder that may not exist yet.
func writeJSON(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return jsonfile.Write(path, value)
}

// writeJSONUnsynced does not wait for the disk. It is for what changes every second, and may be lost with the machine.
func writeJSONUnsynced(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(path, bytes.NewReader(content), 0o600)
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
