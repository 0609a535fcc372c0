package agents

import (
	"context"
	"os"
	"time"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Standing is what an installed CLI says of itself.
type Standing struct {
	// Version is the installed one, and Tested the one that the adapter was
	// tested with. Both are empty for a program that is not known here.
	Version, Tested string
	Login           call.Login
	// Billed, FlatRate and Unused are as in call.Account.
	Billed, Unused string
	FlatRate       bool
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
func Inspect(ctx context.Context, agent config.Agent, base call.Env) Standing {
	a, err := adapterFor(agent)
	c, known := cliBehind(agent)
	if err != nil || !known {
		return Standing{Login: call.LoginUnknown}
	}
	env, _ := environ(agent, base) // Check tells of a missing variable.
	probe := probeOf(ctx, a, env)
	words, _ := probe("--version")
	account := c.Account(agent, env, probe)
	standing := Standing{
		Version: version().FindString(words), Tested: c.Tested,
		Login: account.Login, Billed: account.Billed, Unused: account.Unused, FlatRate: account.FlatRate,
	}
	if standing.Login == call.LoginMissing {
		standing.Fix = c.LoginFix
	}
	return standing
}

func probeOf(ctx context.Context, a adapter.Adapter, env call.Env) adapter.Probe {
	return func(args ...string) (string, int) { return ask(ctx, env, append([]string{a.Program()}, args...)) }
}

// ask runs a program in an empty folder, where no project's settings apply.
func ask(ctx context.Context, env call.Env, argv []string) (output string, status int) {
	folder, err := os.MkdirTemp("", "scrum-probe-")
	if err != nil {
		return "", -1
	}
	defer os.RemoveAll(folder)
	exit, err := process.Run(ctx, process.Spec{Argv: argv, Dir: folder, Env: env.With("PWD=" + folder), Folder: folder, Timeout: probeTimeout})
	if err != nil {
		return "", -1
	}
	// The status stands without the output.
	if output, _ = process.Excerpt(process.StdoutPath(folder), probeLimit); output == "" {
		output, _ = process.Excerpt(process.StderrPath(folder), probeLimit)
	}
	return output, exit.Code
}
