package adapter

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/agents/call"
)

func notePath(req call.Request) string { return filepath.Join(req.Folder, "start.json") }

// Note keeps in the call's folder what an adapter knows as the call starts and
// needs to read it. The driver that collects it may have another environment.
func Note(req call.Request, start any) error {
	data, err := json.Marshal(start)
	if err != nil {
		return err
	}
	return os.WriteFile(notePath(req), data, 0o600)
}

// Recall returns what was noted, or the zero value.
func Recall[T any](req call.Request) (start T) {
	if data, err := os.ReadFile(notePath(req)); err == nil {
		_ = json.Unmarshal(data, &start) // A note that a crash tore is none.
	}
	return start
}
