package agents

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/agents/internal/acp"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/internal/claude"
	"github.com/scrum-cli/scrum/agents/internal/codex"
	"github.com/scrum-cli/scrum/agents/internal/command"
	"github.com/scrum-cli/scrum/agents/internal/gemini"
	"github.com/scrum-cli/scrum/agents/internal/opencode"
	"github.com/scrum-cli/scrum/sprints/config"
)

// clis has an entry for each of config.CLIs.
var clis = map[config.CLI]adapter.CLI{
	config.Claude:   claude.CLI,
	config.Codex:    codex.CLI,
	config.Gemini:   gemini.CLI,
	config.OpenCode: opencode.CLI,
}

func adapterFor(agent config.Agent) (adapter.Adapter, error) {
	switch hasCommand := len(agent.Command) > 0; {
	case hasCommand && agent.CLI != "":
		return nil, errors.New("it has both a cli and a command")
	case hasCommand:
		return command.Agent(agent), nil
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

// programOf returns what must be installed for an agent.
func programOf(agent config.Agent) string {
	if argv := slices.Concat(agent.Command, agent.ACP); len(argv) > 0 {
		return argv[0]
	}
	return string(agent.CLI)
}

// cliOf returns the CLI that an agent runs, through its own adapter or over ACP.
func cliOf(agent config.Agent) (adapter.CLI, bool) {
	c, ok := clis[cliName(agent)]
	return c, ok
}

func cliName(agent config.Agent) config.CLI {
	if len(agent.ACP) > 0 {
		return config.CLI(filepath.Base(agent.ACP[0]))
	}
	return agent.CLI
}

// ReportsCost is false for an agent that is known to count only tokens, so that
// its calls have no cost unless the configuration prices them.
func ReportsCost(agent config.Agent) bool {
	c, known := clis[agent.CLI]
	return !known || c.ReportsCost
}
