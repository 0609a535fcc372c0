package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	// briefLimit is a rate limit that the whole sprint waits out, rather than try every worker.
	briefLimit = time.Minute
	// usualRest is for a login that does not say when it works again.
	usualRest = 15 * time.Minute
)

// agentKey tells apart the agents that may have logins or limits of their own.
type agentKey string

func keyOf(a config.Agent) agentKey {
	return agentKey(fmt.Sprintf("%q %q %q %q %q", a.CLI, a.Command, a.ACP, a.Model, a.Env))
}

// login is an agent on a worker.
type login struct {
	agent  agentKey
	worker string
}

// workersToAvoid returns the workers on which an agent cannot work now.
func (d *driver) workersToAvoid(agent agentKey) (workers []string) {
	for key, until := range d.blocked.Range {
		if l := key.(login); l.agent == agent && time.Now().Before(until.(time.Time)) {
			workers = append(workers, l.worker)
		}
	}
	return workers
}

// unblock lets every worker try an agent again.
func (d *driver) unblock(agent agentKey) {
	for _, worker := range d.workersToAvoid(agent) {
		d.blocked.Delete(login{agent, worker})
	}
}

// passOverSpentLogin keeps one worker's limit or failed login from stopping the sprint. While
// another worker may do better, the call counts as interrupted, and so is made again from its work.
func (d *driver) passOverSpentLogin(ctx context.Context, rec *record, worker string, result *calls.Result) {
	until := result.RetryAt
	lasts := result.Outcome == calls.LoginFailed || result.Outcome == calls.PlanUsedUp ||
		result.Outcome == calls.RateLimited && time.Until(until) > briefLimit
	if !lasts || rec.agent == "" {
		return
	}
	if until.IsZero() {
		until = time.Now().Add(usualRest)
	}
	d.blocked.Store(login{rec.agent, worker}, until)
	if server, err := d.server(ctx); err != nil || !hasOtherWorker(ctx, server, rec.Queue, d.workersToAvoid(rec.agent)) {
		d.unblock(rec.agent)
		return
	}
	d.note(fmt.Sprintf("The agent on %s gets no call until %s (%s), and other workers take them.", worker, until.Local().Format(time.DateTime), result.Outcome))
	result.Outcome, result.RetryAt, result.Conversation = calls.Interrupted, time.Time{}, ""
}
