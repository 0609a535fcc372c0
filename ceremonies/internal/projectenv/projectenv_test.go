package projectenv

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestASetupInstallsIntoItsOwnWorktree(t *testing.T) {
	checkout, worktree := t.TempDir(), t.TempDir()
	for _, dir := range []string{".venv/bin", "keys"} {
		if err := os.MkdirAll(filepath.Join(checkout, dir), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	e := Env{checkout: checkout, Installs: []string{".venv"}, changes: changes{
		"KEYS": new(checkout + "/keys"), "PATH": new(checkout + "/.venv/bin"), "UV_PROJECT_ENVIRONMENT": new(checkout + "/.venv"),
	}}
	want := []string{"KEYS=" + checkout + "/keys", "PATH=" + checkout + "/.venv/bin", "UV_PROJECT_ENVIRONMENT=" + worktree + "/.venv"}
	if got := e.ForCheck(nil, worktree); !slices.Equal(got, want) {
		t.Errorf("a check gets %q, want %q", got, want)
	}
}
