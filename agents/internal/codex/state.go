package codex

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/scrum-cli/scrum/agents/call"
)

// LoginFix says how to log in.
const LoginFix = "run `codex login`, or set a valid CODEX_API_KEY"

func home(env call.Env) string { return env.Dir("CODEX_HOME", ".codex") }

// StateDirs are where the CLI writes for itself.
func StateDirs(env call.Env) []string { return []string{home(env)} }

var ownProvider = regexp.MustCompile(`(?m)^\s*(model_provider|oss_provider)\s*=|^\s*\[model_providers`)

// Login asks the CLI, which overlooks a key in the environment, and does not
// know whether a provider of the user's own needs a login.
func Login(env call.Env, probe call.Probe) call.Login {
	if env.Get("CODEX_API_KEY") != "" {
		return call.LoginFound
	}
	settings, _ := os.ReadFile(filepath.Join(home(env), "config.toml"))
	switch _, status := probe("login", "status"); {
	case status == 0:
		return call.LoginFound
	case status != 1, ownProvider.Match(settings):
		return call.LoginUnknown
	}
	return call.LoginMissing
}
