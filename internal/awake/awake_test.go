package awake

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestAFreezeIsLeftOut(t *testing.T) {
	system := time.Now()
	c := clock{read: system}
	for _, step := range []struct{ gap, counted time.Duration }{
		{interval, interval}, {maxGap, maxGap}, {time.Hour, interval}, {time.Millisecond, time.Millisecond},
	} {
		before := c.now
		system = system.Add(step.gap)
		if counted := c.advance(func() time.Time { return system }).Sub(before); counted != step.counted {
			t.Errorf("a gap of %s counted as %s, want %s", step.gap, counted, step.counted)
		}
	}
}

func TestTimeoutEndsTheContext(t *testing.T) {
	const limit = 50 * time.Millisecond
	started := Now()
	ctx, cancel := WithTimeout(t.Context(), limit)
	defer cancel()
	<-ctx.Done()
	if cause := context.Cause(ctx); !errors.Is(cause, context.DeadlineExceeded) || Since(started) < limit {
		t.Errorf("ended after %s with %v", Since(started), cause)
	}
}
