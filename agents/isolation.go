package agents

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/config"
)

// exportFix is the fix for an error from environ.
const exportFix = "export that variable"

var reference = lazy.Regexp(`\$\{\w+\}`)

// environ returns the environment of an agent: the base, without the session
// variables of an agent that started scrum, and with the agent's own variables. The
// error names a ${NAME} that is not set, and the rest of the environment is valid
// even then.
func environ(agent config.Agent, base call.Env) (env call.Env, err error) {
	env = base
	for _, c := range clis {
		env = env.Without(c.SessionVariables(base)...)
	}
	for _, name := range slices.Sorted(maps.Keys(agent.Env)) {
		value := reference().ReplaceAllStringFunc(agent.Env[name], func(ref string) string {
			value, ok := base.Lookup(ref[len("${") : len(ref)-len("}")])
			if !ok {
				err = fmt.Errorf("its env.%s uses %s, which is not set", name, ref)
			}
			return value
		})
		env = env.Without(name).With(name + "=" + value)
	}
	return env, err
}

// DenyRules returns what a project's settings forbid an agent's CLI, for a
// call.Request. Nothing else of those settings is passed on. An unknown program has
// no rules.
func DenyRules(agent config.Agent, project fs.FS) ([]string, error) {
	c, known := cliOf(agent)
	if !known {
		return nil, nil
	}
	return c.DenyRules(project)
}

// applyDenyRules returns the adapter and the environment with which a CLI enforces
// the request's deny rules. Its file tools are also kept from every CLI's
// directories, which matters where there is no sandbox.
func applyDenyRules(agent config.Agent, req call.Request) (adapter.Adapter, call.Env, error) {
	var r adapter.Restriction
	if c, known := cliOf(agent); known {
		protected := slices.DeleteFunc(AllStateDirs(req.Env), func(dir string) bool {
			return !filepath.IsAbs(dir) || strings.HasPrefix(req.Dir+"/", dir+"/")
		})
		var err error
		if r, err = c.Restrict(agent, req, protected); err != nil {
			return nil, nil, err
		}
	}
	if len(agent.ACP) > 0 {
		agent.ACP = slices.Concat(agent.ACP, r.Args)
	} else {
		agent.Args = slices.Concat(r.Args, agent.Args)
	}
	a, err := adapterFor(agent)
	return a, req.Env.With(r.Env...), err
}

// InstructionGlobs match the paths in a worktree from which an agent may take
// instructions or settings. Those of every CLI count, since a program of the
// user's own may run any. The settings in project and in the user's home can name more.
func InstructionGlobs(agent config.Agent, base call.Env, project fs.FS) (globs []string) {
	for _, name := range config.CLIs() {
		for _, pattern := range clis[name].InstructionFiles {
			globs = append(globs, "**/"+pattern+"/**") // This matches a file of that name too.
		}
	}
	if c, _ := cliOf(agent); c.ExtraInstructions != nil {
		env, _ := environ(agent, base) // Check and Run report a missing variable.
		globs = append(globs, c.ExtraInstructions(env, project)...)
	}
	return globs
}

// lockFiles belong to other processes. In a private view they would never be removed.
var lockFiles = []string{"*.lock", "*.lock.owner"}

// StateDirs returns the absolute paths at which an agent's CLI keeps its settings,
// its login, its conversations and its caches. They need not exist, and one may be a
// file. There are none for an unknown program.
func StateDirs(agent config.Agent, base call.Env) []string {
	c, ok := cliOf(agent)
	if !ok {
		return nil
	}
	env, _ := environ(agent, base) // Check and Run report a missing variable.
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
	env, _ := environ(agent, base) // Check and Run report a missing variable.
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
