package agents

import (
	"path/filepath"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/claude"
	"github.com/scrum-cli/scrum/agents/internal/codex"
	"github.com/scrum-cli/scrum/agents/internal/gemini"
	"github.com/scrum-cli/scrum/agents/internal/opencode"
	"github.com/scrum-cli/scrum/sprints"
)

// cli is a coding agent that has an adapter.
type cli struct {
	// npm is its package, and tested the version that the tests run.
	npm, tested string
	adapt       func(sprints.Agent) adapter
	stateDirs   func(call.Env) []string
	login       func(call.Env, call.Probe) call.Login
	loginFix    string
	// onlyHosted is set for a CLI that works without a login, on models that its makers host.
	onlyHosted func(call.Probe) bool
}

var clis = map[sprints.CLI]cli{
	sprints.Claude: {
		npm: "@anthropic-ai/claude-code", tested: "2.1.358",
		adapt:     func(a sprints.Agent) adapter { return claude.Agent(a) },
		stateDirs: claude.StateDirs, login: claude.Login, loginFix: claude.LoginFix,
	},
	sprints.Codex: {
		npm: "@openai/codex", tested: "0.177.3",
		adapt:     func(a sprints.Agent) adapter { return codex.Agent(a) },
		stateDirs: codex.StateDirs, login: codex.Login, loginFix: codex.LoginFix,
	},
	sprints.Gemini: {
		npm: "@google/gemini-cli", tested: "0.72.0",
		adapt:     func(a sprints.Agent) adapter { return gemini.Agent(a) },
		stateDirs: gemini.StateDirs, login: gemini.Login, loginFix: gemini.LoginFix,
	},
	sprints.OpenCode: {
		npm: "opencode-ai", tested: "1.19.5",
		adapt:     func(a sprints.Agent) adapter { return opencode.Agent(a) },
		stateDirs: opencode.StateDirs, login: opencode.Login, loginFix: opencode.LoginFix, onlyHosted: opencode.OnlyHosted,
	},
}

// cliBehind returns the CLI that an agent runs, through its own adapter or over ACP.
func cliBehind(agent sprints.Agent) (cli, bool) {
	name := agent.CLI
	if len(agent.ACP) > 0 {
		name = sprints.CLI(filepath.Base(agent.ACP[0]))
	}
	c, ok := clis[name]
	return c, ok
}

// StateDirs returns the absolute paths that an agent's CLI writes to for itself:
// its login, its conversations and its caches. They need not exist, and one may
// be a file. There are none for a program that is not known here.
func StateDirs(agent sprints.Agent, base []string) []string {
	c, ok := cliBehind(agent)
	if !ok {
		return nil
	}
	env, _ := environ(agent, base) // Check and Run tell of a missing variable.
	return c.stateDirs(env)
}
