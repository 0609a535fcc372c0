package fleet

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
)

const (
	// lookInterval is the time between two looks at a job's last heartbeat.
	lookInterval = time.Second
	// stopPatience is how long a job that is to stop may go unheard before it is given up.
	stopPatience = 10 * time.Second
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
	// stopping is since when it should stop, or has last been heard of after that.
	stopping, lastBeat time.Time
	cancelled          bool
}

// follow waits for an activity to end, and cancels it when ctx does. After an error it may still run.
func (d *driver) follow(ctx context.Context, server client.Client, l leg, seen *progress) (ending, error) {
	polling, stopPolling := context.WithCancel(context.WithoutCancel(ctx))
	defer stopPolling()
	closed := make(chan struct{}, 1)
	go func() {
		// This only saves the wait for the next look, which learns how it ended.
		_ = l.handle(server).Get(polling, nil)
		closed <- struct{}{}
	}()

	f := &follower{driver: d, leg: l, server: server, seen: seen, noServer: d.outage(), noWorker: d.outage()}
	for stop := ctx.Done(); ; {
		select {
		case <-closed:
		case <-time.After(lookInterval):
		case <-stop:
			stop, f.stopping = nil, time.Now()
		}
		if end, err := f.look(ctx); err != nil || end != (ending{}) {
			return end, err
		}
	}
}

// look returns the zero ending while the activity goes on.
func (f *follower) look(ctx context.Context) (ending, error) {
	handle, stopping := f.leg.handle(f.server), !f.stopping.IsZero()
	if stopping && !f.cancelled {
		f.cancelled = cancelActivity(ctx, handle) == nil
	}
	state, err := describe(ctx, handle)
	switch {
	case unknownActivity(err):
		return ending{failure: errUnknown}, nil
	case err != nil && (!transient(err) || stopping || f.noServer.outlasts(f.theServer())):
		return ending{}, explainServer(f.fleet, err)
	case err != nil:
		f.noWorker.end()
		return ending{}, nil
	}
	f.noServer.end()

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
	if time.Since(f.stopping) > stopPatience {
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
		f.noWorker.end()
		return nil
	}
	if !f.noWorker.outlasts("a worker on the task queue " + f.leg.Queue) {
		return nil
	}
	// A job that stays in the queue all the same is the next driver's to collect.
	_ = cancelActivity(ctx, f.leg.handle(f.server))
	return noWorker(f.leg.Queue, f.fleet.Address)
}
