package agents

import (
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/sprints/config"
)

// lockFiles are another process's. In a private view they would never go away.
var lockFiles = []string{"*.lock", "*.lock.owner"}

// StateDirs returns the absolute paths at which an agent's CLI keeps its
// settings, its login, its conversations and its caches. They need not exist,
// and one may be a file. There are none for a program that is not known here.
func StateDirs(agent config.Agent, base call.Env) []string {
	c, ok := cliBehind(agent)
	if !ok {
		return nil
	}
	env, _ := environ(agent, base) // Check and Run tell of a missing variable.
	return c.StateDirs(env)
}

// AllStateDirs returns the StateDirs of every CLI, and the directory of the skills that they share.
func AllStateDirs(env call.Env) []string {
	dirs := []string{filepath.Join(env.Get("HOME"), ".agents")}
	for _, name := range config.CLIs() {
		dirs = append(dirs, clis[name].StateDirs(env)...)
	}
	return dirs
}

// States returns what a confined job in a worktree needs of the directories of
// each CLI that it may run: the agent's own, and any with one of its StateDirs among the paths given.
func States(agent config.Agent, base call.Env, worktree string, paths []string) []call.State {
	env, _ := environ(agent, base) // Check and Run tell of a missing variable.
	if resolved, err := filepath.EvalSymlinks(worktree); err == nil {
		worktree = resolved
	}
	given := func(dir string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return filepath.Clean(path) == filepath.Clean(dir) })
	}
	var states []call.State
	for _, name := range config.CLIs() {
		if c := clis[name]; name == cliName(agent) || slices.ContainsFunc(c.StateDirs(env), given) {
			state := c.State(env, worktree)
			state.Scratch = append(state.Scratch, lockFiles...)
			states = append(states, state)
		}
	}
	return states
}
