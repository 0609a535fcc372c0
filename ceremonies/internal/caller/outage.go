package caller

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// outages holds the backoff of each assignee whose last call met an outage. It is
// not in the journal, so a resumed sprint waits the whole time again.
type outages struct {
	mu       sync.Mutex
	backoffs map[backoffKey]outage.Backoff
}

type backoffKey struct {
	calls.Assignee
	assignment int
}

// pace sets the time of the next try in the reply of a call that met an outage.
func (o *outages) pace(call calls.Start, reply *calls.Reply, now awake.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	key := backoffKey{call.Assignee, call.Assignment}
	if reply.Outcome != calls.Outage && reply.Outcome != calls.SetupOutage {
		delete(o.backoffs, key)
		return
	}
	if o.backoffs == nil {
		o.backoffs = map[backoffKey]outage.Backoff{}
	}
	backoff := o.backoffs[key]
	reply.RetryAt = time.Now().Add(backoff.Failed(now))
	o.backoffs[key] = backoff
}

// giveUp returns the stop for an assignee whose wait is used up after this call, or nil.
func (o *outages) giveUp(call calls.Start, reply calls.Reply) *sprints.Stop {
	o.mu.Lock()
	defer o.mu.Unlock()
	backoff := o.backoffs[backoffKey{call.Assignee, call.Assignment}]
	if !backoff.Exhausted() {
		return nil
	}
	stop := &sprints.Stop{Cause: sprints.CauseOutage, Detail: fmt.Sprintf(
		"%s has not reached its model for %s: %s\nNo story has lost an attempt. Check your network and the provider's status.",
		call.Agent, config.Duration(backoff.Elapsed().Round(time.Second)), reply.Detail)}
	if reply.Outcome == calls.SetupOutage {
		stop = setupwait.Stop(backoff, reply.Detail)
	}
	if call.Role.Profile().Optional {
		// The work goes on without this role.
		stop.Cause, stop.Role = sprints.CauseAgentFailed, call.Role
	}
	return stop
}

// afterOutage gives up, or waits for a setup. An agent whose model
// is down is waited for when its next call starts, as under a rate limit.
func (c *Caller) afterOutage(ctx context.Context, call calls.Start, reply calls.Reply) error {
	if stop := c.outages.giveUp(call, reply); stop != nil {
		return stop
	}
	if reply.Outcome != calls.SetupOutage {
		return nil
	}
	return c.store.AwaitSetup(ctx, sprints.SetupDelayed{Detail: reply.Detail, RetryAt: reply.RetryAt})
}
