package team

import (
	"sync"
	"time"

	"github.com/scrum-cli/scrum/sprints"
)

// clock measures the time for which at least one job runs.
type clock struct {
	mu      sync.Mutex
	running int
	since   time.Time
	untold  time.Duration
}

// count adds jobs that start, or takes away those that end.
func (c *clock) count(jobs int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	c.running += jobs
}

func (c *clock) tick() {
	now := time.Now()
	if c.running > 0 {
		c.untold += now.Sub(c.since)
	}
	c.since = now
}

// peek returns the time that the journal has not been told of.
func (c *clock) peek() sprints.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	return sprints.Duration(c.untold)
}

// take is peek for a caller who will tell the journal.
func (c *clock) take() sprints.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	untold := c.untold
	c.untold = 0
	return sprints.Duration(untold.Round(time.Millisecond))
}
