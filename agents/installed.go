package agents

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Installed returns the supported CLIs that are on the PATH, in order of preference.
func Installed() []config.CLI {
	return slices.DeleteFunc(config.CLIs(), func(name config.CLI) bool {
		_, err := process.LookPath(string(name))
		return err != nil
	})
}

// Anchor makes a relative program path, such as ./agent.sh, absolute against
// root, the user's checkout. Agents start in worktrees, where that file is
// missing or is a story's to change. Arguments are left as they are.
func Anchor(agent config.Agent, root string) config.Agent {
	agent.Command, agent.ACP = anchor(agent.Command, root), anchor(agent.ACP, root)
	return agent
}

func anchor(argv []string, root string) []string {
	if len(argv) == 0 || !strings.Contains(argv[0], "/") || filepath.IsAbs(argv[0]) {
		return argv
	}
	return slices.Concat([]string{filepath.Join(root, argv[0])}, argv[1:])
}
