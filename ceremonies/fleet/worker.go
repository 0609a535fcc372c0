package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// workerID is a name that no sprint can have, for a worker's lock, directory and refs.
const workerID sprints.ID = "_worker"

// WorkerOptions say what a worker serves.
type WorkerOptions struct {
	// Repo is a clone of the sprints' repository, in which no other worker runs.
	Repo *gitops.Repository
	// Config is the worker's own. Only its fleet, its sandbox and its writable paths count.
	Config config.Config
	// Version is compared with each driver's, and the jobs of any other are refused.
	Version string
	// Name tells the worker from all others of its queues, and by default is made of the host's and the clone's.
	Name string
	// Queues is by default the fleet's queue.
	Queues []string
	// Jobs is how many run at once, over all queues and sprints. It is at least 1.
	Jobs int
	// Interrupt stops the running jobs when it ends. Their work goes back to their drivers. It may be nil.
	Interrupt context.Context
	// Note, unless nil, is told what the worker does, from many goroutines.
	Note func(string)
}

type worker struct {
	WorkerOptions
	server    client.Client
	transport transport
	// secrets are those of the environment. An attempt also knows those of its sprint's copied files.
	secrets *secrets.Set
	// slots has an element for each job that runs.
	slots chan struct{}
	// locks keeps apart two attempts at one job.
	locks namedLocks

	mu    sync.Mutex
	pools map[sprints.ID]*workerPool
}

// Work does jobs until ctx ends. It then takes no more, and returns nil when those
// that run have finished. It fails at once without the server or the remote, and
// later waits for them. It runs any command for whoever can write to both.
func Work(ctx context.Context, opts WorkerOptions) error {
	w, err := newWorker(opts)
	if err != nil {
		return err
	}
	release, err := journal.Lock(ctx, w.Repo, workerID)
	if errors.Is(err, journal.ErrDriven) {
		return errors.New("another worker runs in this clone: raise its --jobs, or give this one a clone of its own")
	} else if err != nil {
		return err
	}
	defer release()
	confinement, err := w.check(ctx)
	if err != nil {
		return err
	}
	if w.server, err = dial(ctx, w.Config.Fleet, w.Repo.Root, w.Name); err != nil {
		return err
	}
	defer w.server.Close()
	if err := w.reopenPools(); err != nil {
		return err
	}
	w.sweep(ctx)
	if err := w.poll(ctx, confinement); err != nil {
		return explainServer(w.Config.Fleet, err)
	}
	last, cancel := context.WithTimeout(w.Interrupt, connectTimeout)
	defer cancel()
	w.sweep(last)
	return nil
}

func newWorker(opts WorkerOptions) (_ *worker, err error) {
	if opts.Name == "" {
		host, _ := os.Hostname()
		sum := sha256.Sum256([]byte(opts.Repo.CommonDir))
		opts.Name = fmt.Sprintf("%s-%x", cmp.Or(notInName.ReplaceAllString(strings.Split(host, ".")[0], "-"), "worker"), sum[:2])
	}
	opts.Queues = slices.Compact(slices.Sorted(slices.Values(opts.Queues)))
	if len(opts.Queues) == 0 {
		opts.Queues = []string{opts.Config.Fleet.Queue}
	}
	for _, name := range append([]string{opts.Name}, opts.Queues...) {
		if name == "" || notInName.MatchString(name) {
			return nil, fmt.Errorf(`invalid worker or queue name %.60q: use one word of ASCII letters, digits, "-" and "_"`, name)
		}
	}
	opts.Interrupt = cmp.Or(opts.Interrupt, context.Background())
	if opts.Note == nil {
		opts.Note = func(string) {}
	}
	if opts.Jobs < 1 {
		return nil, fmt.Errorf("a worker cannot run %d jobs at once: give --jobs a number of at least 1", opts.Jobs)
	}
	w := &worker{WorkerOptions: opts, slots: make(chan struct{}, opts.Jobs), pools: map[sprints.ID]*workerPool{}}
	w.transport = transport{repo: opts.Repo, fleet: opts.Config.Fleet, paths: pool.Paths(opts.Repo, opts.Config), note: opts.Note}
	w.secrets, err = secrets.New(os.Environ(), nil)
	return w, err
}

func (w *worker) note(format string, args ...any) {
	w.Note(w.secrets.Redact(fmt.Sprintf(format, args...)))
}

// check finds what would fail every job, and says how jobs are confined.
func (w *worker) check(ctx context.Context) (confinement string, err error) {
	if err := w.Repo.CheckIdentity(ctx); err != nil {
		return "", err
	}
	if err := w.transport.check(ctx); err != nil {
		return "", err
	}
	_, confinement, err = sandbox.Choose(ctx, w.Config.Sandbox)
	return confinement, err
}

// poll returns once ctx has ended or a poller has given up, and the running jobs have finished.
func (w *worker) poll(ctx context.Context, confinement string) error {
	// All pollers stop at once, when this ends.
	polling, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	var draining sync.WaitGroup
	defer draining.Wait()
	defer stop(nil)

	options := sdk.Options{MaxConcurrentActivityExecutionSize: w.Jobs, WorkerStopTimeout: attemptTimeout, OnFatalError: stop}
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
