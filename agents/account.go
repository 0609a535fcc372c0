package agents

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/calls"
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

// accountLife is how long an answer about a login is kept, so that a new login is noticed without a probe for each call.
const accountLife = 5 * time.Minute

// accounts holds a *knownAccount for each agent and environment.
var accounts sync.Map

type knownAccount struct {
	sync.Mutex
	flatRate bool
	asked    time.Time
}

// FlatRate reports whether an agent's calls go to a subscription, and so add
// nothing to a bill. It may start the agent's CLI, and calls no model.
func FlatRate(ctx context.Context, agent config.Agent, base call.Env) bool {
	a, err := adapterFor(agent)
	c, known := cliBehind(agent)
	if err != nil || !known {
		return false
	}
	env, _ := environ(agent, base) // Check tells of a missing variable.
	if !c.MayBeFlatRate(agent, env) {
		return false
	}
	// Only OpenCode's login depends on the model, and it has been told apart by now.
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", a.Program(), agent.Args, env))
	stored, _ := accounts.LoadOrStore(key, &knownAccount{})
	account := stored.(*knownAccount)
	account.Lock()
	defer account.Unlock()
	if time.Since(account.asked) > accountLife {
		account.flatRate = c.Account(agent, env, probeOf(ctx, a, env)).FlatRate
		if ctx.Err() == nil {
			account.asked = time.Now()
		}
	}
	return account.flatRate
}

// billed marks the usage of a call on a subscription, unless its CLI has told of a charge.
func billed(req call.Request, usage calls.Usage) calls.Usage {
	if req.FlatRate && usage.Billing == "" {
		usage.Billing = calls.FlatRate
	}
	return usage
}
