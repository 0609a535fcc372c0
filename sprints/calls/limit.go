package calls

import (
	"maps"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
)

// benchTime is how long a failing agent is passed over for a fallback.
const benchTime = 15 * time.Minute

// Limit is what keeps an agent from working.
type Limit struct {
	// Until is when a rate limit lifts, a plan renews, or the next try in an outage is due.
	Until time.Time
	// Outage is the network error, if that is what the wait is for.
	Outage string
	// Streak counts the calls that met a limit or an outage since the agent last replied.
	Streak int

	usedUp bool
	// failures counts the calls, for any assignee, that its CLI has failed since it last replied.
	failures     int
	benchedUntil time.Time
}

// after returns the limit once a call has ended.
func (l Limit) after(reply Reply, at time.Time) Limit {
	switch outcome := reply.Outcome; {
	case outcome == Replied:
		return Limit{Until: l.Until, Outage: l.Outage, usedUp: l.usedUp && at.Before(l.Until)}
	case outcome == Outage:
		l.Streak++
		if reply.RetryAt.After(l.Until) {
			l.Until, l.Outage, l.usedUp = reply.RetryAt, reply.Detail, false
		}
	case outcome.Limited():
		l.Outage = ""
		l.usedUp = outcome == PlanUsedUp || l.usedUp && at.Before(l.Until)
		l.Until = later(l.Until, reply.RetryAt)
		l.Streak++
	case outcome == LoginFailed:
		l.benchedUntil = at.Add(benchTime)
	case outcome == Failed, outcome == Disconnected:
		l.failures++
		if l.failures >= maxFailures {
			l.benchedUntil = at.Add(benchTime)
		}
	}
	return l
}

// awayUntil is until when a fallback does better. A brief rate limit is waited out instead.
func (l Limit) awayUntil() time.Time {
	if l.usedUp || l.Streak >= maxFailures {
		return later(l.Until, l.benchedUntil)
	}
	return l.benchedUntil
}

// ForgetFailures gives every agent another try, since the user may have fixed it.
func (l *Ledger) ForgetFailures() {
	for name, limit := range l.Limits {
		limit.failures, limit.benchedUntil = 0, time.Time{}
		if limit.Outage != "" {
			limit.Until, limit.Outage = time.Time{}, ""
		}
		l.Limits = immutable.Set(l.Limits, name, limit)
	}
	l.setupWait = OutageWait{}
}

// OutageWait is something that is down, and is waited for.
type OutageWait struct {
	// Agent is the one whose model is down. It is empty where a setup waits.
	Agent string `json:"agent,omitempty"`
	// Detail is the network error.
	Detail  string    `json:"detail"`
	RetryAt time.Time `json:"retry_at"`
}

// DelaySetup notes that a setup failed on a network error, and will run again.
func (l *Ledger) DelaySetup(detail string, retryAt time.Time) {
	l.setupWait = OutageWait{Detail: detail, RetryAt: later(retryAt, l.setupWait.RetryAt)}
}

// Outages lists what is down at a moment.
func (l Ledger) Outages(now time.Time) []OutageWait {
	var waits []OutageWait
	for _, agent := range slices.Sorted(maps.Keys(l.Limits)) {
		if limit := l.Limits[agent]; limit.Outage != "" && now.Before(limit.Until) {
			waits = append(waits, OutageWait{Agent: agent, Detail: limit.Outage, RetryAt: limit.Until})
		}
	}
	if now.Before(l.setupWait.RetryAt) {
		waits = append(waits, l.setupWait)
	}
	return waits
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
