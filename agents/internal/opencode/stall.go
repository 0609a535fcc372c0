package opencode

import (
	"strconv"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/calls"
)

const (
	// limitPatience is how long the CLI may wait in silence on a rate limit. A
	// longer wait is the caller's, who may have another agent.
	limitPatience = 90 * time.Second
	logTail       = 8 << 10
)

var loggedError = lazy.Regexp(`(?m)^timestamp=(\S+) .*message="stream error".* error\.error=("(?:[^"\\]|\\.)*")`)

// stall returns the limit that the CLI is waiting out, if it is. It waits for as
// long as it is told to, hours for a plan that is used up, and says so only in its log.
func (s *stream) stall() (limit events.Failure, stalled bool) {
	log, _ := process.Excerpt(s.log, logTail) // Without the log, the wait ends as a timeout.
	matches := loggedError().FindAllStringSubmatch(log, -1)
	if matches == nil {
		return limit, false
	}
	last := matches[len(matches)-1]
	at, _ := time.Parse(time.RFC3339, last[1])
	limit.Words, _ = strconv.Unquote(last[2])
	return limit, !at.Before(s.heard) && limit.Outcome().Limited()
}

func patience(limit events.Failure) time.Duration {
	if limit.Outcome() == calls.PlanUsedUp {
		return events.Linger
	}
	return limitPatience
}
