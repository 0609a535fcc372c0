package caller

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/scrum-cli/scrum/sprints/config"
)

// minChecks keeps one slow check from holding up all the others on a small machine.
const minChecks = 2

// maxChecks is how many checks may run at once. A fleet's processors are not this machine's.
func maxChecks(c config.Config) int {
	switch {
	case c.MaxChecks > 0:
		return c.MaxChecks
	case c.Fleet.On():
		return c.MaxJobs
	default:
		return max(runtime.GOMAXPROCS(0), minChecks)
	}
}

// turns bounds the checks that run at once, and knows which ran beside another.
type turns struct {
	// units has limit of them. A check takes one, or all to run alone.
	units *semaphore.Weighted
	limit int64

	mu               sync.Mutex
	running, started int
}

func newTurns(limit int) *turns {
	return &turns{units: semaphore.NewWeighted(int64(limit)), limit: int64(limit)}
}

// take waits until a check may run. The function that it returns ends the turn,
// and reports whether another check ran at any time during it.
func (t *turns) take(ctx context.Context, alone bool) (end func() (overlapped bool), err error) {
	units := int64(1)
	if alone {
		units = t.limit
	}
	if err := t.units.Acquire(ctx, units); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running++
	t.started++
	joined, number := t.running > 1, t.started
	return func() bool {
		defer t.units.Release(units)
		t.mu.Lock()
		defer t.mu.Unlock()
		t.running--
		return joined || t.started > number
	}, nil
}
