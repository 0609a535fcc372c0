package fleet

import (
	"context"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/scrum-cli/scrum/internal/awake"
)

// A worker that refuses jobs is always idle, and would take every attempt from
// the busy ones that can do them. So a refusal ends the job's activity and uses
// up no attempt. The driver starts another, until all workers have refused.

const (
	// The pause after a refusal doubles, from the first to the longest.
	firstRefusalPause, longestRefusalPause = 100 * time.Millisecond, 10 * time.Second
	// pollerLife is how long after its last poll a worker is taken to be there. A poll lasts a minute.
	pollerLife = 90 * time.Second
)

// refusal is why one worker cannot do a job that another might.
type refusal struct {
	worker, reason string
	// attempts counts those of the activity, with the one that was refused.
	attempts int
}

func (r refusal) Error() string { return r.reason }

// offers is what a driver has learned from the refusals of one job.
type offers struct {
	refusedBy []string
	pause     time.Duration
}

// offerAgain readies a refused job for another activity, unless no worker is left that might take it.
func (d *driver) offerAgain(ctx context.Context, server client.Client, rec *record, refused refusal, o *offers) (bool, error) {
	if !slices.Contains(rec.avoid, refused.worker) && !slices.Contains(o.refusedBy, refused.worker) {
		o.refusedBy = append(o.refusedBy, refused.worker)
	}
	switch {
	case hasOtherWorker(ctx, server, rec.Queue, slices.Concat(o.refusedBy, rec.avoid)):
		d.note("Jobs that " + refused.worker + " refuses wait for another worker: " + refused.reason)
	case len(rec.avoid) > 0:
		// The call goes to a spent login after all, and the sprint hears how it ends: it then waits or falls back.
		d.unblock(rec.agent)
		rec.agent = ""
	default:
		return false, nil
	}
	o.pause = min(max(2*o.pause, firstRefusalPause), longestRefusalPause)
	if awake.Sleep(ctx, o.pause) != nil {
		return false, nil
	}
	rec.Home, rec.Skipped, rec.Refusals = "", rec.Skipped+refused.attempts, rec.Refusals+1
	return true, d.save(rec)
}

// hasOtherWorker goes by who has polled for greetings, as busy workers do too. It may count one that has just died.
func hasOtherWorker(ctx context.Context, server client.Client, queue string, than []string) (found bool) {
	_ = request(ctx, func(ctx context.Context) error {
		described, err := server.DescribeTaskQueue(ctx, helloQueue(queue), enums.TASK_QUEUE_TYPE_ACTIVITY)
		for _, poller := range described.GetPollers() {
			found = found || !slices.Contains(than, poller.GetIdentity()) && time.Since(poller.GetLastAccessTime().AsTime()) < pollerLife
		}
		return err
	})
	return found
}
