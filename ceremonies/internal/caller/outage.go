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
	"github.com/scrum-cli/scrum/sprints/roles"
)

// outages holds the backoff of each seat whose last call met an outage. It is
// not in the journal, so a resumed sprint waits the whole time again.
type outages struct {
	mu       sync.Mutex
	backoffs map[assignedSeat]outage.Backoff
}

type assignedSeat struct {
	calls.Assignee
	assignment int
}

// pace sets the time of the next try in the reply of a call that met an outage.
func (o *outages) pace(call sprints.CallStarted, reply *calls.Reply, now awake.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	seat := assignedSeat{call.Assignee, call.Assignment}
	if reply.Outcome != calls.Outage && reply.Outcome != calls.SetupOutage {
		delete(o.backoffs, seat)
		return
	}
	if o.backoffs == nil {
		o.backoffs = map[assignedSeat]outage.Backoff{}
	}
	backoff := o.backoffs[seat]
	reply.RetryAt = time.Now().Add(backoff.Failed(now))
	o.backoffs[seat] = backoff
}

// giveUp returns the stop for a seat whose wait is used up after this call, or nil.
func (o *outages) giveUp(call sprints.CallStarted, reply calls.Reply) *sprints.Stop {
	o.mu.Lock()
	defer o.mu.Unlock()
	backoff := o.backoffs[assignedSeat{call.Assignee, call.Assignment}]
	if !backoff.Exhausted() {
		return nil
	}
	stop := &sprints.Stop{Cause: sprints.CauseOutage, Detail: fmt.Sprintf(
		"%s has not reached its model for %s: %s\nNo story has lost an attempt. Check your network and the provider's status.",
		call.Agent, config.Duration(backoff.Elapsed().Round(time.Second)), reply.Detail)}
	if reply.Outcome == calls.SetupOutage {
		stop = setupwait.Stop(backoff, reply.Detail)
	}
	if call.Role == roles.RetroWriter {
		// Audited work closes without its retro.
		stop.Cause, stop.Role = sprints.CauseAgentFailed, call.Role
	}
	return stop
}

// afterOutage gives up, or waits for a setup. An agent whose model
// is down is waited for when its next call starts, as under a rate limit.
func (t *Team) afterOutage(ctx context.Context, call sprints.CallStarted, reply calls.Reply) error {
	if stop := t.outages.giveUp(call, reply); stop != nil {
		return stop
	}
	if reply.Outcome != calls.SetupOutage {
		return nil
	}
	return t.awaitSetup(ctx, sprints.SetupDelayed{Detail: reply.Detail, RetryAt: reply.RetryAt})
}

// awaitSetup is a setupwait.Wait that shows in the sprint's status, and ends when the sprint halts.
func (t *Team) awaitSetup(ctx context.Context, delay sprints.SetupDelayed) error {
	if err := t.journal.Record(ctx, delay); err != nil {
		return err
	}
	for ctx.Err() == nil && time.Now().Before(delay.RetryAt) {
		state, changed := t.journal.Watch()
		if state.Halt != nil {
			return state.Halt
		}
		wait(ctx, changed, delay.RetryAt)
	}
	return ctx.Err()
}
