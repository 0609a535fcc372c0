package agents

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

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
