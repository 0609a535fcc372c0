package claude

import (
	"path/filepath"
	"strconv"
	"unicode/utf16"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
)

// loginDirVariable moves the login, and the lock under which it is renewed.
const loginDirVariable = "CLAUDE_SECURESTORAGE_CONFIG_DIR"

func home(env call.Env) string { return adapter.Dir(env, "CLAUDE_CONFIG_DIR", ".claude") }

func stateDirs(env call.Env) []string {
	return []string{home(env), filepath.Join(adapter.Dir(env, "CLAUDE_CONFIG_DIR", ""), ".claude.json")}
}

// state shares only the worktree's conversations. Beside those of another
// project lies its memory, which the user's own conversations load.
func state(env call.Env, worktree string) call.State {
	// A refresh token works once, so calls that start together must take turns.
	loginDir := filepath.Join(home(env), "scrum-login")
	logins := env.Get(loginDirVariable)
	if logins == "" || logins == loginDir {
		logins = home(env)
	}
	return call.State{
		Dirs: []string{home(env)},
		Scratch: []string{
			"projects", "sessions", "session-env", "shell-snapshots", "file-history", "history.jsonl", "todos", "tasks", "plans",
			"backups", "debug", "ide", "paste-cache", "rm-guard", "statsig", "telemetry",
		},
		Shared:   []string{filepath.Join(home(env), "projects", projectName(worktree)), loginDir},
		Logins:   []string{filepath.Join(logins, ".credentials.json")},
		LoginDir: loginDir,
		Env:      call.Env{loginDirVariable + "=" + loginDir},
	}
}

// maxProjectName is the length beyond which the CLI cuts a name, and adds a hash.
const maxProjectName = 200

// projectName is the CLI's name for the directory of the conversations that were held in dir.
func projectName(dir string) string {
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(dir)) {
		hash = 31*hash + int32(unit)
		if 'a' <= unit && unit <= 'z' || 'A' <= unit && unit <= 'Z' || '0' <= unit && unit <= '9' {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	if len(name) <= maxProjectName {
		return string(name)
	}
	return string(name[:maxProjectName]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}
