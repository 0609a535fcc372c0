package agents

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints"
)

// Check says, in one sentence with the fix, why the agent of that name cannot
// be called. It starts nothing. Root is the user's checkout.
func Check(name string, agent sprints.Agent, root string) error {
	a, err := adapterFor(Anchor(agent, root))
	if err != nil {
		return fmt.Errorf("agent %q cannot be used: %w; use %s, or define it under agents in %s as {command: [program, argument]}",
			name, err, supported(), sprints.ConfigPath)
	}
	if _, err = process.LookPath(a.Program()); err == nil {
		return nil
	}
	if c, ok := cliNamed(agent.CLI); ok {
		return fmt.Errorf("agent %q: %w; install it with `%s`, or name another agent in %s", name, err, c.install, sprints.ConfigPath)
	}
	return fmt.Errorf("agent %q: %w; install it, or correct the agent's command in %s", name, err, sprints.ConfigPath)
}

func supported() string {
	var names []string
	for _, c := range clis {
		names = append(names, string(c.name))
	}
	return strings.Join(names, ", ")
}

// Detect returns the first supported CLI that is installed.
func Detect() (sprints.CLI, bool) {
	for _, c := range clis {
		if _, err := process.LookPath(c.adapt(sprints.Agent{}).Program()); err == nil {
			return c.name, true
		}
	}
	return "", false
}

// Anchor makes a relative program path, such as ./agent.sh, absolute against
// root, the user's checkout. Agents start in worktrees, where that file is
// missing or is a story's to change. Arguments are left as they are.
func Anchor(agent sprints.Agent, root string) sprints.Agent {
	if len(agent.Command) == 0 {
		return agent
	}
	if program := agent.Command[0]; strings.Contains(program, "/") && !filepath.IsAbs(program) {
		agent.Command = slices.Concat([]string{filepath.Join(root, program)}, agent.Command[1:])
	}
	return agent
}
