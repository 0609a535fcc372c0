package gemini

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
)

// projectMarker holds the path of the project that a directory under tmp is for.
const projectMarker = ".project_root"

func home(env call.Env) string {
	return filepath.Join(adapter.Dir(env, "GEMINI_CLI_HOME", ""), ".gemini")
}

func stateDirs(env call.Env) []string { return []string{home(env)} }

// state shares only the worktree's conversations. Beside them lies its memory,
// which the next role in that worktree would load.
func state(env call.Env, worktree string) call.State {
	project := projectDir(filepath.Join(home(env), "tmp"), worktree)
	var logins []string
	for _, name := range []string{"oauth_creds.json", "gemini-credentials.json", "google_accounts.json", "mcp-oauth-tokens.json"} {
		logins = append(logins, filepath.Join(home(env), name))
	}
	return call.State{
		Dirs:    []string{home(env)},
		Scratch: []string{"tmp", "history", "projects.json", "state.json"},
		Shared:  []string{filepath.Join(project, "chats")},
		Markers: map[string]string{filepath.Join(project, projectMarker): worktree},
		Logins:  logins,
	}
}

// projectDir returns the directory that the CLI has for a worktree, or else a new one.
func projectDir(tmp, worktree string) string {
	entries, _ := os.ReadDir(tmp)
	for _, entry := range entries {
		dir := filepath.Join(tmp, entry.Name())
		if owner, _ := os.ReadFile(filepath.Join(dir, projectMarker)); strings.TrimSpace(string(owner)) == worktree {
			return dir
		}
	}
	return filepath.Join(tmp, fmt.Sprintf("scrum-%.8x", sha256.Sum256([]byte(worktree))))
}
