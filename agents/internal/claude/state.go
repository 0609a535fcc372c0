package claude

import (
	"path/filepath"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/events"
)

// LoginFix says how to log in.
const LoginFix = "run `claude auth login`, or set a valid ANTHROPIC_API_KEY"

// StateDirs are where the CLI writes for itself.
func StateDirs(env call.Env) []string {
	return []string{
		env.Dir("CLAUDE_CONFIG_DIR", ".claude"),
		filepath.Join(env.Dir("CLAUDE_CONFIG_DIR", ""), ".claude.json"),
	}
}

// Login asks the CLI.
func Login(_ call.Env, probe call.Probe) call.Login {
	stdout, _ := probe("auth", "status")
	switch status, _ := events.Decode[struct{ LoggedIn *bool }]([]byte(stdout)); {
	case status.LoggedIn == nil:
		return call.LoginUnknown
	case *status.LoggedIn:
		return call.LoginFound
	}
	return call.LoginMissing
}
