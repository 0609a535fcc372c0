package adapter

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/internal/text"
)

// Restriction is what makes a CLI enforce deny rules.
type Restriction struct {
	Args []string
	Env  call.Env
}

// ReadSettings decodes a JSON file, which may have comments and trailing commas.
// One that is missing or empty leaves settings as they are.
func ReadSettings(files fs.FS, name string, settings any) error {
	data, err := fs.ReadFile(files, name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil {
		return err
	}
	data = []byte(strings.TrimSpace(text.Decode(data)))
	if len(data) == 0 {
		return nil
	}
	// A comment on the last line needs its line end.
	if data, err = hujson.Standardize(append(data, '\n')); err == nil {
		err = json.Unmarshal(data, settings)
	}
	if err != nil {
		return fmt.Errorf("invalid %s: %w", name, err)
	}
	return nil
}

func notePath(req call.Request) string { return filepath.Join(req.CallDir, "start.json") }

// SaveStart saves in the call's directory what an adapter will need to read the call. The
// driver that collects it may have another environment.
func SaveStart(req call.Request, start any) error {
	data, err := json.Marshal(start)
	if err != nil {
		return err
	}
	return os.WriteFile(notePath(req), data, 0o600)
}

// LoadStart returns what was saved, or the zero value.
func LoadStart[T any](req call.Request) (start T) {
	if data, err := os.ReadFile(notePath(req)); err == nil {
		_ = json.Unmarshal(data, &start) // A file that a crash cut short counts as missing.
	}
	return start
}
