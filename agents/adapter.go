package agents

import (
	"errors"
	"fmt"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/acp"
	"github.com/scrum-cli/scrum/agents/internal/command"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/sprints"
)

// adapter knows how one kind of agent is started and how its output reads.
type adapter interface {
	// Program is what must be installed.
	Program() string
	Resumes() bool
	// Prepare says how to start the call. Run adds the folders and the timeouts.
	Prepare(req call.Request) (process.Spec, error)
	// Read reads the call's folder. It leaves the Outcome empty where the agent
	// gave no result, and the exit is all that there is to go by.
	Read(req call.Request, exit process.Exit) (sprints.Reply, error)
	// Narrate is a transcript.Narrator.
	Narrate(line []byte) []transcript.Entry
}

// format names the way in which an agent's stdout reads. It is empty for plain text.
type format string

const acpFormat format = "acp"

func formatOf(agent sprints.Agent) format {
	if len(agent.ACP) > 0 {
		return acpFormat
	}
	return format(agent.CLI)
}

func narratorOf(f format) transcript.Narrator {
	if f == relayedFormat {
		return narrateRelayed
	}
	if f == acpFormat {
		return acp.Agent{}.Narrate
	}
	if c, ok := clis[sprints.CLI(f)]; ok {
		return c.adapt(sprints.Agent{}).Narrate
	}
	return command.Agent{}.Narrate
}

func adapterFor(agent sprints.Agent) (adapter, error) {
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
	return c.adapt(agent), nil
}
