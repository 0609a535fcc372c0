package fleet

import (
	"context"
	"errors"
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
	// lookInterval is the time between two looks at a job's last heartbeat.
	lookInterval = time.Second
	// stopPatience is how long a job that is to stop may go unheard before it is given up.
	stopPatience = 10 * time.Second
)

// leg is one activity of a job. A call with a conversation has one for the worker
// that holds it, and the usual one only if that fails.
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
	if l.home {
		return string(l.Job) + "/" + homeAttempt
	}
	return string(l.Job)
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

// lost reports whether the last attempt's worker went silent.
func (e ending) lost() bool {
	_, timedOut := errors.AsType[*temporal.TimeoutError](e.failure)
	return timedOut
}

// run sees a job's activities to their end. Without start, it only waits for those that exist.
func (r *Runner) run(ctx context.Context, rec *record, seen *sighting, start bool) (end ending, err error) {
	server, err := r.server(ctx)
	if err != nil {
		return end, err
	}
	for _, l := range rec.legs() {
		if start && ctx.Err() == nil {
			if err := r.start(ctx, server, l); err != nil && ctx.Err() == nil {
				return end, err
			}
		}
		if end, err = r.follow(ctx, server, l, seen); err != nil || end.receipt != nil {
			break
		}
	}
	return end, err
}

// start can be repeated: an activity that runs, or has run, is not started again.
func (r *Runner) start(ctx context.Context, server client.Client, l leg) error {
	options := client.StartActivityOptions{
		ID: l.id(), TaskQueue: l.Queue,
		StartToCloseTimeout: longestAttempt, HeartbeatTimeout: time.Duration(r.fleet.Silence),
		ActivityIDConflictPolicy: enums.ACTIVITY_ID_CONFLICT_POLICY_USE_EXISTING,
		ActivityIDReusePolicy:    enums.ACTIVITY_ID_REUSE_POLICY_REJECT_DUPLICATE,
		RetryPolicy:              &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 10 * time.Second, MaximumAttempts: int32(r.fleet.Attempts)},
	}
	if l.home {
		options.TaskQueue, options.ScheduleToStartTimeout, options.RetryPolicy.MaximumAttempts = homeQueue(l.Queue, l.Home), homePatience, 1
	}
	err := r.outage().retry(ctx, r.theServer(), passing, func() error {
		return request(ctx, func(ctx context.Context) error {
			_, err := server.ExecuteActivity(ctx, options, jobActivity, ticket{Version: r.version, Job: l.Job, Order: l.Order, Home: l.home})
			return err
		})
	})
	if _, ran := errors.AsType[*serviceerror.ActivityExecutionAlreadyStarted](err); err == nil || ran {
		return nil
	}
	return explainServer(r.fleet, err)
}

func (r *Runner) theServer() string { return "the Temporal server at " + r.fleet.Address }

// request makes one request to its end, so that it is known whether the server took it.
func request(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rpcTimeout)
	defer cancel()
	return do(ctx)
}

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

// watch is the following of one activity.
type watch struct {
	*Runner
	leg    leg
	server client.Client
	seen   *sighting

	noServer, noWorker outage
	// queued is since when the activity has waited for a worker.
	queued time.Time
	// stopping is since when it should stop, or has last been heard of after that.
	stopping, lastBeat time.Time
	cancelled          bool
}

// follow waits for an activity to end, and cancels it when ctx does. After an error it may still run.
func (r *Runner) follow(ctx context.Context, server client.Client, l leg, seen *sighting) (ending, error) {
	polling, stopPolling := context.WithCancel(context.WithoutCancel(ctx))
	defer stopPolling()
	closed := make(chan struct{}, 1)
	go func() {
		// This only saves the wait for the next look, which learns how it ended.
		_ = l.handle(server).Get(polling, nil)
		closed <- struct{}{}
	}()

	w := &watch{Runner: r, leg: l, server: server, seen: seen, noServer: r.outage(), noWorker: r.outage()}
	for stop := ctx.Done(); ; {
		select {
		case <-closed:
		case <-time.After(lookInterval):
		case <-stop:
			stop, w.stopping = nil, time.Now()
		}
		if end, err := w.look(ctx); err != nil || end != (ending{}) {
			return end, err
		}
	}
}

// look returns the zero ending while the activity goes on.
func (w *watch) look(ctx context.Context) (ending, error) {
	handle, stopping := w.leg.handle(w.server), !w.stopping.IsZero()
	if stopping && !w.cancelled {
		w.cancelled = cancelActivity(ctx, handle) == nil
	}
	state, err := describe(ctx, handle)
	switch {
	case unknownActivity(err):
		return ending{failure: errUnknown}, nil
	case err != nil && (!passing(err) || stopping || w.noServer.outlasts(w.theServer())):
		return ending{}, explainServer(w.fleet, err)
	case err != nil:
		w.noWorker.end()
		return ending{}, nil
	}
	w.noServer.end()

	var last beat
	if state.HasHeartbeatDetails() && state.GetHeartbeatDetails(&last) == nil {
		if err := w.seen.take(last); err != nil {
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
		return w.awaitStop(state), nil
	default:
		return ending{}, w.awaitWorker(ctx, state)
	}
}

func failureOf(state *client.ActivityExecutionDescription) error {
	failure := state.GetOutcomeFailure()
	if _, timedOut := errors.AsType[*temporal.TimeoutError](failure); timedOut {
		return failure
	}
	if own, ok := errors.AsType[*temporal.ApplicationError](failure); ok {
		return errors.New(own.Message())
	}
	return errors.New("the job was cancelled or terminated on the Temporal server")
}

// awaitStop gives a worker that is saving a job's work all the time that it needs, and a dead one none.
func (w *watch) awaitStop(state *client.ActivityExecutionDescription) ending {
	if !state.LastHeartbeatTime.Equal(w.lastBeat) {
		w.lastBeat, w.stopping = state.LastHeartbeatTime, time.Now()
	}
	if time.Since(w.stopping) > stopPatience {
		return ending{failure: errStopped}
	}
	return ending{}
}

// awaitWorker lets a job queue for as long as busy workers take, but not for workers that are gone.
func (w *watch) awaitWorker(ctx context.Context, state *client.ActivityExecutionDescription) error {
	if w.leg.home || state.RunState != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
		w.queued = time.Time{}
	} else if w.queued.IsZero() {
		w.queued = time.Now()
	}
	if w.queued.IsZero() || time.Since(w.queued) < helloInterval || !w.deserted(ctx, w.server, w.leg.Queue) {
		w.noWorker.end()
		return nil
	}
	if !w.noWorker.outlasts("a worker on the task queue " + w.leg.Queue) {
		return nil
	}
	// A job that stays in the queue all the same is the next driver's to collect.
	_ = cancelActivity(ctx, w.leg.handle(w.server))
	return desertedError{w.leg.Queue, w.fleet.Address}
}
