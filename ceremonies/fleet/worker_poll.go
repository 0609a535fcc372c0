package fleet

import (
	"context"
	"strings"
	"sync"
	"time"

	sdk "go.temporal.io/sdk/worker"
)

// serve polls the queues until ctx ends, and then drains.
func (w *worker) serve(ctx context.Context, confinement string) error {
	if err := w.poll(ctx, confinement); err != nil {
		return explainServer(w.Config.Fleet, err)
	}
	last, cancel := context.WithTimeout(w.Interrupt, firstContact)
	defer cancel()
	w.sweep(last)
	return nil
}

// poll returns once ctx has ended or a poller has given up, and the running jobs have finished.
func (w *worker) poll(ctx context.Context, confinement string) error {
	// All pollers stop at once, when this ends.
	polling, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	var draining sync.WaitGroup
	defer draining.Wait()
	defer stop(nil)

	options := sdk.Options{MaxConcurrentActivityExecutionSize: w.Jobs, WorkerStopTimeout: longestAttempt, OnFatalError: stop}
	answer := func(context.Context) (hello, error) { return hello{w.Name, w.Version}, nil }
	for _, queue := range w.Queues {
		for _, served := range []struct {
			queue, activity string
			do              any
		}{
			{queue, jobActivity, w.attempt},
			{homeQueue(queue, w.Name), jobActivity, w.attempt},
			{helloQueue(queue), helloActivity, answer},
		} {
			poller, err := startPoller(w.server, served.queue, served.activity, served.do, options)
			if err != nil {
				return err
			}
			draining.Go(func() {
				<-polling.Done()
				poller.Stop()
			})
		}
	}
	w.note("%s serves %s at %s, %d at a time, %s.", w.Name, strings.Join(w.Queues, ", "), w.Config.Fleet.Address, w.Jobs, confinement)
	for sweeps := time.Tick(sweepInterval); ; {
		select {
		case <-ctx.Done():
			w.note("Draining: the running jobs finish first. A second signal interrupts them.")
			return nil
		case <-polling.Done():
			return context.Cause(polling)
		case <-sweeps:
			w.sweep(ctx)
		}
	}
}
