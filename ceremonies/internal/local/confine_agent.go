package local

import (
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/sprints"
)

// confineAgent also opens the call's folder, and the state of the agent's CLI.
func (r *Runner) confineAgent(l *lease, agent sprints.Agent, folder string) ([]string, error) {
	if r.bwrap == "" {
		return nil, nil
	}
	state := agents.StateDirs(agent, l.env)
	sandbox.Provide(slices.DeleteFunc(slices.Clone(state), func(path string) bool { return filepath.Ext(path) == ".json" })...)
	return r.confine(l, append(state, folder)...)
}
