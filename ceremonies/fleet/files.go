package fleet

import (
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
)

// writeJSON is jsonfile.Write into a directory that may not exist yet.
func writeJSON(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return jsonfile.Write(path, value)
}

// jsonFiles lists the files of a directory that writeJSON has finished.
func jsonFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // It is made with its first file.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
