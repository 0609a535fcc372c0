package agents

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/scrum-cli/scrum/agents/internal/acp"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/internal/claude"
	"github.com/scrum-cli/scrum/agents/internal/codex"
	"github.com/scrum-cli/scrum/agents/internal/command"
	"github.com/scrum-cli/scrum/agents/internal/gemini"
	"github.com/scrum-cli/scrum/agents/internal/opencode"
	"github.com/scrum-cli/scrum/sprints"
)

// clis has a row for each of sprints.CLIs.
var clis = map[sprints.CLI]adapter.CLI{
	sprints.Claude:   claude.CLI,
	sprints.Codex:    codex.CLI,
	sprints.Gemini:   gemini.CLI,
	sprints.OpenCode: opencode.CLI,
}

func adapterFor(agent sprints.Agent) (adapter.Adapter, error) {
	switch hasCommand := len(agent.Command) > 0; {
	case hasCommand && agent.CLI != "":
		return nil, errors.New("it has both a cli and a command")
	case hasCommand:
		return command.Agent{Argv: agent.Command}, nil
	case len(agent.ACP) > 0:
		return acp.Agent(agent), nil
	case agent.CLI == "":
		return nil, errors.New("it has neither a cli nor a command")
	}
	c, ok := clis[agent.CLI]
	if !ok {
		return nil, fmt.Errorf("%q is not a supported CLI", agent.CLI)
	}
	return c.New(agent), nil
}

// cliBehind returns the CLI that an agent runs, through its own adapter or over ACP.
func cliBehind(agent sprints.Agent) (adapter.CLI, bool) {
	c, ok := clis[cliName(agent)]
	return c, ok
}

func cliName(agent sprints.Agent) sprints.CLI {
	if len(agent.ACP) > 0 {
		return sprints.CLI(filepath.Base(agent.ACP[0]))
	}
	return agent.CLI
}

// ReportsCost is false for an agent that is known to count only tokens, so that
// its calls have no cost unless the configuration prices them.
func ReportsCost(agent sprints.Agent) bool {
	c, known := clis[agent.CLI]
	return !known || c.ReportsCost
}
