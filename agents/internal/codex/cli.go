package codex

import (
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/internal/lazy"
	"github.com/scrum-cli/scrum/sprints"
)

// CLI describes Codex.
var CLI = adapter.CLI{
	Package:          "@openai/codex",
	Tested:           "0.177.3",
	New:              func(a sprints.Agent) adapter.Adapter { return Agent(a) },
	StateDirs:        stateDirs,
	State:            state,
	SessionVariables: sessionVariables,
	Login:            login,
	LoginFix:         loginFix,
}

const loginFix = "run `codex login`, or set a valid CODEX_API_KEY"

func sessionVariables(call.Env) []string {
	return []string{"CODEX_CI", "CODEX_SESSION_ID", "CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID", "CODEX_SANDBOX_NETWORK_DISABLED"}
}

var ownProvider = lazy.Regexp(`(?m)^\s*(model_provider|oss_provider)\s*=|^\s*\[model_providers`)

// login asks the CLI, which overlooks a key in the environment, and does not
// know whether a provider of the user's own needs a login.
func login(env call.Env, probe adapter.Probe) call.Login {
	if env.Get("CODEX_API_KEY") != "" {
		return call.LoginFound
	}
	settings, _ := os.ReadFile(filepath.Join(home(env), "config.toml"))
	switch _, status := probe("login", "status"); {
	case status == 0:
		return call.LoginFound
	case status != 1, ownProvider().Match(settings):
		return call.LoginUnknown
	}
	return call.LoginMissing
}
