package agents

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/calls"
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

// Status is an installed CLI's version and login.
type Status struct {
	// Version is the installed one, and Tested the one that the adapter was tested with.
	// Both are empty for an unknown program.
	Version, Tested string
	call.Account
	// Fix says how to log in, if the login is missing.
	Fix string
}

const (
	// probeTimeout is generous, since two of the CLIs start slowly.
	probeTimeout = time.Minute
	probeLimit   = 64 << 10
)

var version = lazy.Regexp(`\d+\.\d+\.\d+\S*`)

// Inspect asks an agent's CLI for its version and its login. It calls no model.
func Inspect(ctx context.Context, agent config.Agent, base call.Env) Status {
	c, known := installedCLIOf(agent, base)
	if !known {
		return Status{Account: call.Account{Login: call.LoginUnknown}}
	}
	output, _ := c.probe(ctx)("--version")
	status := Status{Version: version().FindString(output), Tested: c.Tested, Account: c.Account(agent, c.env, c.probe(ctx))}
	if status.Login == call.LoginMissing {
		status.Fix = c.LoginFix
	}
	return status
}

// installedCLI is a supported CLI, with the program and the environment that an agent runs it with.
type installedCLI struct {
	adapter.CLI
	program string
	env     call.Env
}

func installedCLIOf(agent config.Agent, base call.Env) (installedCLI, bool) {
	_, err := adapterFor(agent)
	c, known := cliOf(agent)
	if err != nil || !known {
		return installedCLI{}, false
	}
	env, _ := environ(agent, base) // Check reports a missing variable.
	return installedCLI{c, programOf(agent), env}, true
}

func (c installedCLI) probe(ctx context.Context) adapter.Probe {
	return func(args ...string) (string, int) { return runProbe(ctx, c.env, append([]string{c.program}, args...)) }
}

// runProbe runs a program in an empty directory, where no project's settings apply.
func runProbe(ctx context.Context, env call.Env, argv []string) (output string, status int) {
	dir, err := os.MkdirTemp("", "scrum-probe-")
	if err != nil {
		return "", -1
	}
	defer os.RemoveAll(dir)
	exit, err := process.Run(ctx, process.Spec{Argv: argv, Dir: dir, Env: env.With("PWD=" + dir), RunDir: dir, Timeout: probeTimeout})
	if err != nil {
		return "", -1
	}
	// The status is valid without the output.
	if output, _ = process.Excerpt(process.StdoutPath(dir), probeLimit); output == "" {
		output, _ = process.Excerpt(process.StderrPath(dir), probeLimit)
	}
	return output, exit.Code
}

// accountTTL is how long an answer about a login is kept, so that a new login is noticed without a probe for each call.
const accountTTL = 5 * time.Minute

// accounts holds a *cachedAccount for each agent and environment.
var accounts sync.Map

type cachedAccount struct {
	sync.Mutex
	flatRate  bool
	checkedAt time.Time
}

// FlatRate reports whether an agent's calls go to a subscription, and so add
// nothing to a bill. It may start the agent's CLI, and calls no model.
func FlatRate(ctx context.Context, agent config.Agent, base call.Env) bool {
	c, known := installedCLIOf(agent, base)
	if !known || !c.MayBeFlatRate(agent, c.env) {
		return false
	}
	// Only OpenCode's login depends on the model, and MayBeFlatRate has already checked that.
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", c.program, agent.Args, c.env))
	stored, _ := accounts.LoadOrStore(key, &cachedAccount{})
	account := stored.(*cachedAccount)
	account.Lock()
	defer account.Unlock()
	if time.Since(account.checkedAt) > accountTTL {
		account.flatRate = c.Account(agent, c.env, c.probe(ctx)).FlatRate
		if ctx.Err() == nil {
			account.checkedAt = time.Now()
		}
	}
	return account.flatRate
}

// withBilling marks the usage of a call on a subscription, unless its CLI has reported a charge.
func withBilling(req call.Request, usage calls.Usage) calls.Usage {
	if req.FlatRate && usage.Billing == "" {
		usage.Billing = calls.FlatRate
	}
	return usage
}
