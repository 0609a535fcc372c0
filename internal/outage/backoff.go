package outage

import (
	"time"

	"github.com/scrum-cli/scrum/internal/awake"
)

const (
	// Patience is how long an outage is waited out, at least.
	Patience = 10 * time.Minute
	// leastFailures gives several tries to a job that takes minutes to fail.
	leastFailures = 5

	firstWait   = 2 * time.Second
	longestWait = time.Minute
)

// Backoff paces the tries of one job through one outage. The zero value is ready for use.
type Backoff struct {
	failures    int
	first, last awake.Time
}

// Failed records a failure, and returns how long to wait before the next try.
func (b *Backoff) Failed(now awake.Time) time.Duration {
	if b.failures == 0 {
		b.first = now
	}
	wait := min(firstWait<<min(b.failures, 10), longestWait)
	b.failures++
	b.last = now
	return wait
}

// Lasted is the time from the first failure to the latest.
func (b Backoff) Lasted() time.Duration { return b.last.Sub(b.first) }

// UsedUp reports whether it is time to give up.
func (b Backoff) UsedUp() bool { return b.failures >= leastFailures && b.Lasted() >= Patience }
