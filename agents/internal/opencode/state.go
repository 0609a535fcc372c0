package opencode

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
)

// LoginFix says how to log in.
const LoginFix = "run `opencode auth login`, or set a valid key for its provider"

// StateDirs are where the CLI writes for itself. It installs plugins beside its settings.
func StateDirs(env call.Env) []string {
	return []string{
		filepath.Join(env.Dir("XDG_DATA_HOME", ".local/share"), "opencode"),
		filepath.Join(env.Dir("XDG_STATE_HOME", ".local/state"), "opencode"),
		filepath.Join(env.Dir("XDG_CACHE_HOME", ".cache"), "opencode"),
		filepath.Join(env.Dir("XDG_CONFIG_HOME", ".config"), "opencode"),
	}
}

// Login asks the CLI for the models that it can use. It lists some of its
// makers' own with or without a login, so those tell nothing.
func Login(_ call.Env, probe call.Probe) call.Login {
	if slices.ContainsFunc(models(probe), ofUsersProvider) {
		return call.LoginFound
	}
	return call.LoginUnknown
}

// OnlyHosted reports whether every model that the CLI could pick is one that its makers host.
func OnlyHosted(probe call.Probe) bool {
	all := models(probe)
	return len(all) > 0 && !slices.ContainsFunc(all, ofUsersProvider)
}

func models(probe call.Probe) []string {
	if listed, status := probe("models"); status == 0 {
		return strings.Fields(listed)
	}
	return nil
}

func ofUsersProvider(model string) bool { return !strings.HasPrefix(model, "opencode/") }
