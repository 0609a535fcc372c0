package codex

import (
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/sprints/config"
)

// CLI describes Codex.
var CLI = adapter.CLI{
	Package:          "@openai/codex",
	Tested:           "0.177.3",
	New:              func(a config.Agent) adapter.Adapter { return Agent(a) },
	StateDirs:        stateDirs,
	State:            state,
	SessionVariables: sessionVariables,
	Obeys:            []string{"AGENTS.md", "AGENTS.override.md", ".codex", ".agents"},
	DenyRules:        denyRules,
	Restrict:         restrict,
	Account:          account,
	MayBeFlatRate:    mayBeFlatRate,
	LoginFix:         loginFix,
}

const loginFix = "run `codex login`, or set a valid CODEX_API_KEY"

func sessionVariables(call.Env) []string {
	return []string{"CODEX_CI", "CODEX_SESSION_ID", "CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID", "CODEX_SANDBOX_NETWORK_DISABLED"}
}
