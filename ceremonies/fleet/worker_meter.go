package fleet

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// driverPatience has room for a second try, after a killed driver's last poll took the first.
const driverPatience = helloInterval + 2*time.Second

// meteredCall tells the driver what the call consumes. Only the driver knows the
// sum of all calls, so a call may pass its share only for as long as one answers.
func (w *worker) meteredCall(ctx context.Context, a *attempt, c job.Call, beats *heartbeats) (calls.Result, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var driverGone atomic.Bool
	watchDriver := sync.OnceFunc(func() {
		go func() { driverGone.Store(w.awaitDriverLoss(running, a.Ticket.Job.place())) }()
	})
	atCap := func(own []calls.Usage) bool {
		usage := own[0]
		usage.Model = a.secrets.Redact(usage.Model)
		attempts := beats.count(usage)
		if c.Allowance == nil {
			return false
		}
		if c.Allowance.ShareUsedBy(attempts) {
			watchDriver()
		}
		return driverGone.Load() || c.Allowance.ExhaustedBy(attempts)
	}
	return job.Metered(ctx, atCap, func(ctx context.Context) (calls.Result, error) {
		return secrets.Guard(a.pool, a.secrets).Call(ctx, c)
	})
}

// awaitDriverLoss returns true once no driver can be reached, and false when ctx ends.
func (w *worker) awaitDriverLoss(ctx context.Context, place string) bool {
	for ctx.Err() == nil {
		if _, err := sayHello(ctx, w.server, driverQueue(place), driverPatience); err != nil {
			return ctx.Err() == nil
		}
		_ = awake.Sleep(ctx, helloInterval)
	}
	return false
}
