package call

import (
	"encoding/json"
	"os"
	"path/filepath"
)

func (r Request) notePath() string { return filepath.Join(r.Folder, "start.json") }

// Note keeps in the call's folder what an adapter knows as the call starts and
// needs to read it. The driver that collects it may have another environment.
func (r Request) Note(start any) error {
	data, err := json.Marshal(start)
	if err != nil {
		return err
	}
	return os.WriteFile(r.notePath(), data, 0o600)
}

// Recall returns what was noted, or the zero value.
func Recall[T any](r Request) (start T) {
	if data, err := os.ReadFile(r.notePath()); err == nil {
		_ = json.Unmarshal(data, &start) // A note that a crash tore is none.
	}
	return start
}
