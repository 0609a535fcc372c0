package claude

import (
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/sprints/config"
)

// CLI describes Claude Code.
var CLI = adapter.CLI{
	Package:          "@anthropic-ai/claude-code",
	Tested:           "2.1.358",
	New:              func(a config.Agent) adapter.Adapter { return Agent(a) },
	ReportsCost:      true,
	StateDirs:        stateDirs,
	State:            state,
	SessionVariables: sessionVariables,
	Obeys:            []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude", ".mcp.json"},
	DenyRules:        denyRules,
	Restrict:         restrict,
	Account:          account,
	MayBeFlatRate:    mayBeFlatRate,
	LoginFix:         loginFix,
}

const loginFix = "run `claude auth login`, or set a valid ANTHROPIC_API_KEY"

func sessionVariables(call.Env) []string {
	return []string{
		"AI_AGENT", "CLAUDECODE", "CLAUDE_EFFORT", "CLAUDE_PID",
		"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_CHILD_SESSION",
		"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH",
		"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
		"CLAUDE_CODE_PERSONS_COREDUMP_FILTER", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
		"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_SESSION_ID",
	}
}
