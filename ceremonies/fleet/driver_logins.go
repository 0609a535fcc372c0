package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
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

// spentLogins has, for each agent, the workers on which it cannot work, and until when.
// The next driver tries them all again, since the user may have mended them.
type spentLogins struct {
	mu    sync.Mutex
	until map[agentKey]map[string]time.Time
}

func (s *spentLogins) add(agent agentKey, worker string, until time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.until[agent] == nil {
		s.until[agent] = map[string]time.Time{}
	}
	s.until[agent][worker] = until
}

func (s *spentLogins) forget(agent agentKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.until, agent)
}

func (s *spentLogins) workers(agent agentKey) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.until[agent], func(_ string, until time.Time) bool { return time.Now().After(until) })
	return slices.Sorted(maps.Keys(s.until[agent]))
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
	d.spent.add(rec.agent, worker, until)
	if server, err := d.server(ctx); err != nil || !hasOtherWorker(ctx, server, rec.Queue, d.spent.workers(rec.agent)) {
		d.spent.forget(rec.agent)
		return
	}
	d.note(fmt.Sprintf("The agent on %s gets no call until %s (%s), and other workers take them.", worker, until.Local().Format(time.DateTime), result.Outcome))
	result.Outcome, result.RetryAt, result.Conversation = calls.Interrupted, time.Time{}, ""
}
