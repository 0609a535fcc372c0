package gemini

import (
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/sprints/config"
)

// CLI describes Gemini CLI.
var CLI = adapter.CLI{
	Package:          "@google/gemini-cli",
	Tested:           "0.72.0",
	New:              func(a config.Agent) adapter.Adapter { return Agent(a) },
	StateDirs:        stateDirs,
	State:            state,
	SessionVariables: sessionVariables,
	Obeys:            []string{"GEMINI.md", ".gemini", ".geminiignore", ".agents"},
	AlsoObeys:        namedInstructions,
	DenyRules:        denyRules,
	Restrict:         restrict,
	Account:          account,
	MayBeFlatRate:    mayBeFlatRate,
	LoginFix:         loginFix,
}

const name = "Gemini CLI"

const loginFix = "run `gemini` and sign in, or set a valid GEMINI_API_KEY"

func sessionVariables(call.Env) []string {
	return []string{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_TRUST_WORKSPACE"}
}
