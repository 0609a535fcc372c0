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
	"google.golang.org/grpc/codes"
)

const (
	// attemptTimeout is only there because Temporal needs one. A worker's pool holds a job to the sprint's timeouts.
	attemptTimeout = 7 * 24 * time.Hour
	// homeTimeout is how long the worker that holds a conversation has to take the call.
	homeTimeout = 5 * time.Second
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

// run runs a job's activities until they end. Without start, it only waits for those that exist.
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
		StartToCloseTimeout: attemptTimeout, HeartbeatTimeout: time.Duration(d.fleet.Silence),
		ActivityIDConflictPolicy: enums.ACTIVITY_ID_CONFLICT_POLICY_USE_EXISTING,
		ActivityIDReusePolicy:    enums.ACTIVITY_ID_REUSE_POLICY_REJECT_DUPLICATE,
		RetryPolicy:              &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 10 * time.Second, MaximumAttempts: int32(attemptsLeft)},
	}
	if l.home {
		options.TaskQueue = homeQueue(l.Queue, l.Home)
		options.ScheduleToStartTimeout = homeTimeout
		options.RetryPolicy.MaximumAttempts = 1
	}
	err := d.outage().retry(ctx, d.serverName(), transient, func() error {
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

func (d *driver) serverName() string { return "the Temporal server at " + d.fleet.Address }

func describe(ctx context.Context, handle client.ActivityHandle) (state *client.ActivityExecutionDescription, err error) {
	err = request(ctx, func(ctx context.Context) (err error) {
		state, err = handle.Describe(ctx, client.DescribeActivityOptions{IncludeOutcome: true, IncludeHeartbeatDetails: true})
		return err
	})
	// An overloaded server may answer with nothing, which the SDK reports as an error without a status.
	if codeOf(err) == codes.Unknown {
		return nil, serviceerror.NewUnavailable(err.Error())
	}
	return state, err
}

func cancelActivity(ctx context.Context, handle client.ActivityHandle) error {
	return request(ctx, func(ctx context.Context) error { return handle.Cancel(ctx, client.CancelActivityOptions{}) })
}

const (
	// pollInterval is the time between two polls of a job's last heartbeat.
	pollInterval = time.Second
	// stopTimeout is how long a job that is to stop may send no heartbeat before it is given up.
	stopTimeout = 10 * time.Second
)

// follower polls one activity until it ends.
type follower struct {
	*driver
	leg    leg
	server client.Client
	seen   *progress

	noServer, noWorker outage
	// queued is since when the activity has waited for a worker.
	queued time.Time
	// stopping is since when it should stop, or its last heartbeat after that.
	stopping, lastBeat time.Time
	cancelled          bool
}

// follow waits for an activity to end, and cancels it when ctx does. After an error it may still run.
func (d *driver) follow(ctx context.Context, server client.Client, l leg, seen *progress) (ending, error) {
	polling, stopPolling := context.WithCancel(context.WithoutCancel(ctx))
	defer stopPolling()
	closed := make(chan struct{}, 1)
	go func() {
		// This only saves the wait for the next poll, which learns how it ended.
		_ = l.handle(server).Get(polling, nil)
		closed <- struct{}{}
	}()

	f := &follower{driver: d, leg: l, server: server, seen: seen, noServer: d.outage(), noWorker: d.outage()}
	for stop := ctx.Done(); ; {
		select {
		case <-closed:
		case <-time.After(pollInterval):
		case <-stop:
			stop, f.stopping = nil, time.Now()
		}
		if end, err := f.poll(ctx); err != nil || end != (ending{}) {
			return end, err
		}
	}
}

// poll returns the zero ending while the activity goes on.
func (f *follower) poll(ctx context.Context) (ending, error) {
	handle := f.leg.handle(f.server)
	stopping := !f.stopping.IsZero()
	if stopping && !f.cancelled {
		f.cancelled = cancelActivity(ctx, handle) == nil
	}
	state, err := describe(ctx, handle)
	switch {
	case unknownActivity(err):
		return ending{failure: errUnknown}, nil
	case err != nil && (!transient(err) || stopping || f.noServer.expired(f.serverName())):
		return ending{}, explainServer(f.fleet, err)
	case err != nil:
		f.noWorker.reset()
		return ending{}, nil
	}
	f.noServer.reset()

	var last heartbeat
	if state.HasHeartbeatDetails() && state.GetHeartbeatDetails(&last) == nil {
		if err := f.seen.take(last); err != nil {
			return ending{}, err
		}
	}
	switch {
	case state.HasResult():
		end := ending{receipt: &receipt{}}
		return end, state.GetResult(end.receipt)
	case state.Status != enums.ACTIVITY_EXECUTION_STATUS_RUNNING:
		return ending{failure: failureOf(state)}, nil
	case stopping:
		return f.awaitStop(state), nil
	default:
		f.seen.report(ctx)
		return ending{}, f.awaitWorker(ctx, state)
	}
}

func failureOf(state *client.ActivityExecutionDescription) error {
	failure := state.GetOutcomeFailure()
	if _, timedOut := errors.AsType[*temporal.TimeoutError](failure); timedOut {
		return failure
	}
	if own, ok := errors.AsType[*temporal.ApplicationError](failure); ok {
		var worker string
		if own.Type() == refusedType && own.Details(&worker) == nil {
			return refusal{worker: worker, reason: own.Message(), attempts: max(int(state.Attempt), 1)}
		}
		return errors.New(own.Message())
	}
	return errors.New("the job was cancelled or terminated on the Temporal server")
}

// awaitStop gives a worker that is saving a job's work all the time that it needs, and a dead one none.
func (f *follower) awaitStop(state *client.ActivityExecutionDescription) ending {
	if !state.LastHeartbeatTime.Equal(f.lastBeat) {
		f.lastBeat, f.stopping = state.LastHeartbeatTime, time.Now()
	}
	if time.Since(f.stopping) > stopTimeout {
		return ending{failure: errStopped}
	}
	return ending{}
}

// awaitWorker lets a job queue for as long as busy workers take, but not for workers that are gone.
func (f *follower) awaitWorker(ctx context.Context, state *client.ActivityExecutionDescription) error {
	if f.leg.home || state.RunState != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
		f.queued = time.Time{}
	} else if f.queued.IsZero() {
		f.queued = time.Now()
	}
	if f.queued.IsZero() || time.Since(f.queued) < helloInterval || !f.lacksWorkers(ctx, f.server, f.leg.Queue) {
		f.noWorker.reset()
		return nil
	}
	if !f.noWorker.expired("a worker on the task queue " + f.leg.Queue) {
		return nil
	}
	// A job that stays in the queue all the same is the next driver's to collect.
	_ = cancelActivity(ctx, f.leg.handle(f.server))
	return noWorker(f.leg.Queue, f.fleet.Address)
}
