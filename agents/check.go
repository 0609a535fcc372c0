package agents

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
)

// UnusableError says why an agent must not be called, and what the user can do about it.
type UnusableError struct {
	// Agent is its name in the configuration.
	Agent      string
	Cause, Fix string
}

func (e *UnusableError) Error() string {
	return fmt.Sprintf("agent %q: %s; %s", e.Agent, e.Cause, e.Fix)
}

// Check returns an *UnusableError if the agent of that name cannot be started
// from this process. It starts nothing. Root is the user's checkout.
func Check(name string, agent config.Agent, root string) error {
	if _, err := adapterFor(agent); err != nil {
		return &UnusableError{name, err.Error(), fmt.Sprintf("use %s, or define it under agents in %s as {command: [program, argument]}", text.List(config.CLIs()), config.Path)}
	}
	env, err := environ(agent, os.Environ())
	if err != nil {
		return &UnusableError{name, err.Error(), exportFix}
	}
	if err = lookPath(programOf(ResolveProgram(agent, root)), env); err == nil {
		return nil
	}
	if c, ok := cliOf(agent); ok {
		return &UnusableError{name, err.Error(), fmt.Sprintf("install it with `npm install -g %s`, or name another agent in %s", c.Package, config.Path)}
	}
	return &UnusableError{name, err.Error(), "install it, or correct the agent's command in " + config.Path}
}

// lookPath looks on the agent's PATH too, which its own variables may have changed.
func lookPath(program string, env call.Env) error {
	_, err := process.LookPath(program)
	contains := func(dir string) bool {
		_, err := process.LookPath(filepath.Join(dir, program))
		return err == nil && filepath.IsAbs(dir)
	}
	if err != nil && !filepath.IsAbs(program) && slices.ContainsFunc(filepath.SplitList(env.Get("PATH")), contains) {
		return nil
	}
	return err
}

// CheckVendor returns an *UnusableError if the agent of that name would send
// code to a vendor that the user has not chosen. It may start the agent's CLI,
// and calls no model.
func CheckVendor(ctx context.Context, name string, agent config.Agent, base call.Env) error {
	c, known := installedCLIOf(agent, base)
	if !known || c.OnlyHosted == nil || agent.Model != "" || adapter.ChoosesModel(agent.Args) || !c.OnlyHosted(c.probe(ctx)) {
		return nil
	}
	return &UnusableError{name, "it would send your code to a model that its makers host",
		c.LoginFix + ", or if you mean to, name that model with --model or in " + config.Path}
}

// Installed returns the supported CLIs that are on the PATH, in order of preference.
func Installed() []config.CLI {
	return slices.DeleteFunc(config.CLIs(), func(name config.CLI) bool {
		_, err := process.LookPath(string(name))
		return err != nil
	})
}

// ResolveProgram makes a relative program path, such as ./agent.sh, absolute against root,
// the user's checkout. Agents start in worktrees, where that file is missing or may
// be changed by a story. Arguments are left as they are.
func ResolveProgram(agent config.Agent, root string) config.Agent {
	agent.Command, agent.ACP = resolveArgv(agent.Command, root), resolveArgv(agent.ACP, root)
	return agent
}

func resolveArgv(argv []string, root string) []string {
	if len(argv) == 0 || !strings.Contains(argv[0], "/") || filepath.IsAbs(argv[0]) {
		return argv
	}
	return slices.Concat([]string{filepath.Join(root, argv[0])}, argv[1:])
}
