package agents

import (
	"fmt"
	"os"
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
	if _, err := environ(agent, os.Environ()); err != nil {
		return fmt.Errorf("agent %q: %w", name, err)
	}
	if _, err = process.LookPath(a.Program()); err == nil {
		return nil
	}
	if c, ok := cliBehind(agent); ok {
		return fmt.Errorf("agent %q: %w; install it with `npm install -g %s`, or name another agent in %s", name, err, c.npm, sprints.ConfigPath)
	}
	return fmt.Errorf("agent %q: %w; install it, or correct the agent's command in %s", name, err, sprints.ConfigPath)
}

func supported() string {
	var names []string
	for _, name := range sprints.CLIs() {
		names = append(names, string(name))
	}
	return strings.Join(names, ", ")
}

// Installed returns the supported CLIs that are on the PATH, in order of preference.
func Installed() []sprints.CLI {
	return slices.DeleteFunc(sprints.CLIs(), func(name sprints.CLI) bool {
		_, err := process.LookPath(string(name))
		return err != nil
	})
}

// Anchor makes a relative program path, such as ./agent.sh, absolute against
// root, the user's checkout. Agents start in worktrees, where that file is
// missing or is a story's to change. Arguments are left as they are.
func Anchor(agent sprints.Agent, root string) sprints.Agent {
	agent.Command, agent.ACP = anchor(agent.Command, root), anchor(agent.ACP, root)
	return agent
}

func anchor(argv []string, root string) []string {
	if len(argv) == 0 || !strings.Contains(argv[0], "/") || filepath.IsAbs(argv[0]) {
		return argv
	}
	return slices.Concat([]string{filepath.Join(root, argv[0])}, argv[1:])
}
