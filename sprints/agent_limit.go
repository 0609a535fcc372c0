package sprints

import (
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// Limit is what keeps an agent from working.
type Limit struct {
	// Until is when a rate limit lifts, a plan renews, or the next try in an outage is due.
	Until time.Time
	// Outage is the network error, if that is what the wait is for.
	Outage string
	// Streak counts the calls that met a limit or an outage since the agent last replied.
	Streak int

	usedUp bool
	// failures counts the calls, on any seat, that its CLI has failed since it last replied.
	failures     int
	benchedUntil time.Time
}

// after returns the limit once a call has ended.
func (l Limit) after(reply calls.Reply, at time.Time) Limit {
	switch outcome := reply.Outcome; {
	case outcome == calls.Replied:
		return Limit{Until: l.Until, Outage: l.Outage, usedUp: l.usedUp && at.Before(l.Until)}
	case outcome == calls.Outage:
		l.Streak++
		if reply.RetryAt.After(l.Until) {
			l.Until, l.Outage, l.usedUp = reply.RetryAt, reply.Detail, false
		}
	case outcome.Limited():
		l.Outage = ""
		l.usedUp = outcome == calls.PlanUsedUp || l.usedUp && at.Before(l.Until)
		l.Until, l.Streak = later(l.Until, reply.RetryAt), l.Streak+1
	case outcome == calls.LoginFailed:
		l.benchedUntil = at.Add(benchTime)
	case outcome == calls.Failed, outcome == calls.Disconnected:
		if l.failures++; l.failures >= MaxFailures {
			l.benchedUntil = at.Add(benchTime)
		}
	}
	return l
}

// awayUntil is until when a fallback does better. A brief rate limit is waited out instead.
func (l Limit) awayUntil() time.Time {
	if l.usedUp || l.Streak >= MaxFailures {
		return later(l.Until, l.benchedUntil)
	}
	return l.benchedUntil
}

// unbench gives every agent another try, since the user may have mended it.
func (s *State) unbench() {
	for name, limit := range s.Limits {
		limit.failures, limit.benchedUntil = 0, time.Time{}
		if limit.Outage != "" {
			limit.Until, limit.Outage = time.Time{}, ""
		}
		s.Limits = immutable.Set(s.Limits, name, limit)
	}
	s.setupWait = OutageWait{}
}
