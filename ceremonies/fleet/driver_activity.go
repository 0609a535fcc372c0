package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
)

const (
	// longestAttempt is only there because Temporal needs one. A worker's pool holds a job to the sprint's timeouts.
	longestAttempt = 7 * 24 * time.Hour
	// homePatience is how long the worker that holds a conversation has to take the call.
	homePatience = 5 * time.Second
)

// leg is one Temporal activity of a job. Most jobs have one. A call with a conversation
// first has a home leg, on the worker that holds it, and the usual one only if that fails.
type leg struct {
	*record
	home bool
}

func (rec *record) legs() []leg {
	if rec.Home != "" {
		return []leg{{rec, true}, {rec, false}}
	}
	return []leg{{rec, false}}
}

func (l leg) id() string {
	switch {
	case l.home:
		return string(l.Job) + "/" + homeAttempt
	case l.Skipped > 0:
		return fmt.Sprintf("%s/after-%d", l.Job, l.Skipped)
	default:
		return string(l.Job)
	}
}

func (l leg) handle(server client.Client) client.ActivityHandle {
	return server.GetActivityHandle(client.GetActivityHandleOptions{ActivityID: l.id()})
}

// ending is how a job's activity ended: with a receipt, or for a reason.
type ending struct {
	receipt *receipt
	failure error
}

var (
	errUnknown = errors.New("the Temporal server does not know the job")
	errStopped = errors.New("interrupted before it finished")
)

// wentSilent reports whether the last attempt's worker went silent.
func (e ending) wentSilent() bool {
	_, timedOut := errors.AsType[*temporal.TimeoutError](e.failure)
	return timedOut
}

// run sees a job's activities to their end. Without start, it only waits for those that exist.
func (d *driver) run(ctx context.Context, rec *record, seen *progress, start bool) (end ending, err error) {
	server, err := d.server(ctx)
	if err != nil {
		return end, err
	}
	for offered := new(offers); ; {
		rec.avoid = d.workersToAvoid(rec.agent)
		end, err = d.runLegs(ctx, server, rec, seen, start)
		refused, ok := errors.AsType[refusal](end.failure)
		if !ok || !start {
			return end, err
		}
		if again, err := d.offerAgain(ctx, server, rec, refused, offered); err != nil || !again {
			return end, err
		}
	}
}

func (d *driver) runLegs(ctx context.Context, server client.Client, rec *record, seen *progress, start bool) (end ending, err error) {
	for _, l := range rec.legs() {
		if start && ctx.Err() == nil {
			if err := d.start(ctx, server, l, seen); err != nil && ctx.Err() == nil {
				return end, err
			}
		}
		if end, err = d.follow(ctx, server, l, seen); err != nil || end.receipt != nil {
			break
		}
	}
	return end, err
}

// start can be repeated: an activity that runs, or has run, is not started again.
func (d *driver) start(ctx context.Context, server client.Client, l leg, seen *progress) error {
	t := ticket{Version: d.version, Job: l.Job, Order: l.Order, Home: l.home, Skipped: l.Skipped, Avoid: l.avoid}
	if seen != nil {
		t.Spent = seen.Spent
	}
	attemptsLeft := max(d.fleet.Attempts-(l.Skipped-l.Refusals), 1)
	options := client.StartActivityOptions{
		ID: l.id(), TaskQueue: l.Queue,
		StartToCloseTimeout: longestAttempt, HeartbeatTimeout: time.Duration(d.fleet.Silence),
		ActivityIDConflictPolicy: enums.ACTIVITY_ID_CONFLICT_POLICY_USE_EXISTING,
		ActivityIDReusePolicy:    enums.ACTIVITY_ID_REUSE_POLICY_REJECT_DUPLICATE,
		RetryPolicy:              &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 10 * time.Second, MaximumAttempts: int32(attemptsLeft)},
	}
	if l.home {
		options.TaskQueue, options.ScheduleToStartTimeout, options.RetryPolicy.MaximumAttempts = homeQueue(l.Queue, l.Home), homePatience, 1
	}
	err := d.outage().retry(ctx, d.theServer(), transient, func() error {
		return request(ctx, func(ctx context.Context) error {
			_, err := server.ExecuteActivity(ctx, options, jobActivity, t)
			return err
		})
	})
	if _, ran := errors.AsType[*serviceerror.ActivityExecutionAlreadyStarted](err); err == nil || ran {
		return nil
	}
	return explainServer(d.fleet, err)
}

func (d *driver) theServer() string { return "the Temporal server at " + d.fleet.Address }

func describe(ctx context.Context, handle client.ActivityHandle) (state *client.ActivityExecutionDescription, err error) {
	err = request(ctx, func(ctx context.Context) (err error) {
		state, err = handle.Describe(ctx, client.DescribeActivityOptions{IncludeOutcome: true, IncludeHeartbeatDetails: true})
		return err
	})
	return state, err
}

func cancelActivity(ctx context.Context, handle client.ActivityHandle) error {
	return request(ctx, func(ctx context.Context) error { return handle.Cancel(ctx, client.CancelActivityOptions{}) })
}
