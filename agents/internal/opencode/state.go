package opencode

import (
	"path/filepath"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
)

// dirs are the CLI's own directories.
type dirs struct{ data, state, cache, config string }

func dirsIn(env call.Env) dirs {
	at := func(variable, inHome string) string {
		return filepath.Join(adapter.Dir(env, variable, inHome), "opencode")
	}
	return dirs{
		data: at("XDG_DATA_HOME", ".local/share"), state: at("XDG_STATE_HOME", ".local/state"),
		cache: at("XDG_CACHE_HOME", ".cache"), config: at("XDG_CONFIG_HOME", ".config"),
	}
}

func stateDirs(env call.Env) []string {
	d := dirsIn(env)
	return []string{d.data, d.state, d.cache, d.config}
}

// state shares the directory of the database and the login, which has no
// settings. The cache is not shared, since plugins and language servers run from it.
func state(env call.Env, _ string) call.State {
	d := dirsIn(env)
	return call.State{
		Dirs:    []string{d.state, d.config, d.cache, filepath.Join(d.cache, "bin"), filepath.Join(d.cache, "packages")},
		Scratch: []string{"locks"},
		Shared:  []string{d.data},
	}
}
