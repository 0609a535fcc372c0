package fleet

import (
	"context"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/worker"
)

// serve polls the queues until ctx ends, and then drains.
func (w *worker) serve(ctx context.Context, confinement string) error {
	polling := &pollers{worker: w, fatal: make(chan error, 1)}
	err := polling.start()
	if err == nil {
		w.note("%s serves %s at %s, %d at a time, %s.", w.Name, strings.Join(w.Queues, ", "), w.Config.Fleet.Address, w.Jobs, confinement)
		err = w.sweepUntil(ctx, polling.fatal)
	}
	polling.drain()
	if err != nil {
		return explainServer(w.Config.Fleet, err)
	}
	last, cancel := context.WithTimeout(w.interrupted, firstContact)
	defer cancel()
	w.sweep(last)
	return nil
}

func (w *worker) sweepUntil(ctx context.Context, fatal <-chan error) error {
	for sweeps := time.Tick(sweepInterval); ; {
		select {
		case <-ctx.Done():
			w.note("Draining: the running jobs finish first. A second signal interrupts them.")
			return nil
		case err := <-fatal:
			return err
		case <-sweeps:
			w.sweep(ctx)
		}
	}
}

// pollers are the SDK's workers, of which each polls one task queue.
type pollers struct {
	worker  *worker
	running []sdk.Worker
	// fatal gets the first error after which one of them gives up.
	fatal chan error
}

func (p *pollers) start() error {
	w := p.worker
	answer := func(context.Context) (hello, error) { return hello{w.Name, w.Version}, nil }
	for _, queue := range w.Queues {
		for _, jobs := range []string{queue, homeQueue(queue, w.Name)} {
			if err := p.poll(jobs, jobActivity, w.attempt); err != nil {
				return err
			}
		}
		if err := p.poll(helloQueue(queue), helloActivity, answer); err != nil {
			return err
		}
	}
	return nil
}

func (p *pollers) poll(queue, name string, do any) error {
	poller := sdk.New(p.worker.server, queue, sdk.Options{
		DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: p.worker.Jobs, WorkerStopTimeout: longestAttempt,
		OnFatalError: func(err error) {
			select {
			case p.fatal <- err:
			default:
			}
		},
	})
	poller.RegisterActivityWithOptions(do, activity.RegisterOptions{Name: name})
	if err := poller.Start(); err != nil {
		return err
	}
	p.running = append(p.running, poller)
	return nil
}

// drain stops them all at once, and returns when their jobs have finished.
func (p *pollers) drain() {
	var draining sync.WaitGroup
	for _, poller := range p.running {
		draining.Go(poller.Stop)
	}
	draining.Wait()
}
