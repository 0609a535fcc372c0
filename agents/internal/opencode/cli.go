package opencode

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/sprints/config"
)

// CLI describes OpenCode.
var CLI = adapter.CLI{
	Package:          "opencode-ai",
	Tested:           "1.19.5",
	New:              func(a config.Agent) adapter.Adapter { return Agent(a) },
	ReportsCost:      true,
	StateDirs:        stateDirs,
	State:            state,
	SessionVariables: sessionVariables,
	Obeys:            []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md", "opencode.json", "opencode.jsonc", ".opencode", ".claude", ".agents"},
	AlsoObeys:        namedInstructions,
	DenyRules:        denyRules,
	Restrict:         restrict,
	Account:          account,
	MayBeFlatRate:    mayBeFlatRate,
	LoginFix:         loginFix,
	OnlyHosted:       onlyHosted,
}

const loginFix = "run `opencode auth login`, or set a valid key for its provider"

func sessionVariables(env call.Env) []string {
	names := []string{"OPENCODE", "OPENCODE_PID"}
	if env.Get("OPENCODE") != "" {
		return append(names, "AGENT") // Anywhere else, so common a name is the user's.
	}
	return names
}

func onlyHosted(probe adapter.Probe) bool {
	all := models(probe)
	return len(all) > 0 && !slices.ContainsFunc(all, ofUsersProvider)
}

func models(probe adapter.Probe) []string {
	if listed, status := probe("models"); status == 0 {
		return strings.Fields(listed)
	}
	return nil
}

func ofUsersProvider(model string) bool { return !strings.HasPrefix(model, "opencode/") }
