package fleet

import (
	"context"
	"time"

	"github.com/scrum-cli/scrum/internal/awake"
)

// retryPause is the time between two tries at something that does not answer.
const retryPause = time.Second

// outage times how long something has been unreachable, and notes that once.
type outage struct {
	limit time.Duration
	note  func(string)
	// since is when the wait began, if waiting.
	since   awake.Time
	waiting bool
}

// expired reports whether the wait is over.
func (o *outage) expired(what string) bool {
	if !o.waiting {
		o.since, o.waiting = awake.Now(), true
		o.note("Waiting up to " + o.limit.String() + " for " + what + ".")
	}
	return awake.Since(o.since) >= o.limit
}

func (o *outage) reset() { o.waiting = false }

// retry tries until the error is not a temporary one, the wait is over, or ctx has ended.
func (o outage) retry(ctx context.Context, what string, temporary func(error) bool, try func() error) error {
	for {
		err := try()
		if err == nil || !temporary(err) || ctx.Err() != nil || o.expired(what) {
			return err
		}
		_ = awake.Sleep(ctx, retryPause) // A last try follows even if ctx has ended.
	}
}

// withGrace returns a context that ends some time after ctx does, for saving a job's result.
func withGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	graced, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() {
		_ = awake.Sleep(graced, grace)
		cancel()
	})
	return graced, func() { forget(); cancel() }
}
