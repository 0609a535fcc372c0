// Package awake measures the time in which this process could run. A suspend,
// a paused virtual machine and SIGSTOP do not count, so no timeout expires
// because of them.
//
// The system's monotonic clock leaves out only the first. So the clock here is
// read several times a second, and a long gap between two readings is a freeze.
package awake

import (
	"context"
	"sync"
	"time"
)

const (
	interval = 200 * time.Millisecond
	// maxGap is longer than a busy machine ever delays a process.
	maxGap = time.Second
)

// Time is an instant on the clock. It has no meaning in another process.
type Time time.Duration

type clock struct {
	mu   sync.Mutex
	read time.Time
	now  Time
}

func (c *clock) advance(system func() time.Time) Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	read := system()
	gap := read.Sub(c.read)
	if gap > maxGap {
		gap = interval
	}
	c.read = read
	c.now += Time(gap)
	return c.now
}

var running = sync.OnceValue(func() *clock {
	c := &clock{read: time.Now()}
	go func() {
		for range time.Tick(interval) {
			c.advance(time.Now)
		}
	}()
	return c
})

// Now reads the clock.
func Now() Time { return running().advance(time.Now) }

// Since returns how long the process has been awake since t.
func Since(t Time) time.Duration { return Now().Sub(t) }

// Sub returns the time from earlier to t.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t - earlier) }

// WithTimeout is context.WithTimeout on this clock. When the time is up, the
// context is cancelled with the cause context.DeadlineExceeded.
func WithTimeout(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	started := Now()
	go func() {
		for left := limit; left > 0; left = limit - Since(started) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(left):
			}
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx, func() { cancel(nil) }
}

// Sleep waits for d or until ctx ends, and returns ctx's error. It goes by the
// system's clock, since a pause that a freeze cuts short does no harm.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
