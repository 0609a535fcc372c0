package codex

import (
	"path/filepath"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
)

func home(env call.Env) string { return adapter.Dir(env, "CODEX_HOME", ".codex") }

func stateDirs(env call.Env) []string { return []string{home(env)} }

// state gives the calls databases of their own. The user's hold memories, and
// one that started empty would be filled from every conversation at each start.
func state(env call.Env, _ string) call.State {
	databases := filepath.Join(home(env), "scrum-databases")
	loginDir := filepath.Join(home(env), "scrum-login")
	return call.State{
		Dirs: []string{home(env)},
		Scratch: []string{
			"*.sqlite*", "*-locks", "app-server-*", "installation_id", "history.jsonl", "session_index.jsonl", "models_cache.json",
			"log", "shell_snapshots", "tmp",
		},
		Shared:        []string{filepath.Join(home(env), "sessions"), databases, loginDir},
		Logins:        []string{filepath.Join(home(env), "auth.json"), filepath.Join(home(env), ".credentials.json")},
		LoginDir:      loginDir,
		RenamesLogins: true,
		Locks:         []string{filepath.Join(home(env), "auth.lock")},
		Env:           call.Env{"CODEX_SQLITE_HOME=" + databases},
	}
}
