package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	// maxFailure bounds the text of an attempt's error, in bytes.
	maxFailure = 4 << 10
	// minLimitUSD is what a call may spend whose earlier attempts have used up its limit. Zero would mean no limit.
	minLimitUSD = 0.01
)

// attempt is one run of a job on one worker.
type attempt struct {
	Ticket ticket `json:"ticket"`
	Name   string `json:"name"`

	// The rest is set once the order has been read.
	order   order
	pool    *workerPool
	secrets *secrets.Set
}

// callID names the attempt in its pool.
func (a *attempt) callID() calls.ID {
	return calls.ID(a.Ticket.Job.name() + "-" + a.Name)
}

func (a *attempt) callDir() string { return filepath.Join(a.pool.Logs, string(a.callID())) }

// workerFaultError is a fault of this worker's, which another may not have.
type workerFaultError struct{ error }

func (e workerFaultError) Unwrap() error { return e.error }

// refuse hands a job back to its driver.
func (w *worker) refuse(reason string) error {
	return temporal.NewNonRetryableApplicationError(reason, refusedType, nil, w.Name)
}

// attempt is the activity of a job.
func (w *worker) attempt(ctx context.Context, t ticket) (receipt, error) {
	if t.Version != w.Version {
		err := versionError(w.Name, w.Version, t.Version)
		w.note("%s is refused: %v", t.Job, err)
		return receipt{}, w.refuse(err.Error())
	}
	if slices.Contains(t.Avoid, w.Name) {
		return receipt{}, w.refuse("its agent is limited or logged out")
	}
	a := &attempt{Ticket: t, Name: strconv.Itoa(t.Skipped + int(activity.GetInfo(ctx).Attempt)), secrets: w.secrets}
	if t.Home {
		a.Name = homeAttempt
	}
	wanted, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(w.Interrupt, stop)()
	beats := w.startHeartbeats(ctx, a, stop)

	began := time.Now()
	w.note("%s started, attempt %s", t.Job, a.Name)
	got, err := w.do(wanted, a, beats)
	got.Spent = beats.end(ctx, err != nil)
	if errors.Is(err, context.Canceled) {
		w.note("%s was stopped", t.Job)
		return receipt{}, temporal.NewApplicationError(fmt.Sprintf("the worker %s was told to stop the job", w.Name), "")
	} else if err != nil {
		message := a.secrets.Redact(fmt.Sprintf("on the worker %s: %v", w.Name, err))
		w.note("%s failed %s", t.Job, message)
		message = text.Head(w.transport.paths.Shorten(message), maxFailure)
		if _, workerFault := errors.AsType[workerFaultError](err); workerFault {
			return receipt{}, w.refuse(message)
		}
		return receipt{}, temporal.NewApplicationError(message, "")
	}
	w.note("%s ended after %s", t.Job, config.Duration(time.Since(began)))
	return got, nil
}

func (w *worker) do(ctx context.Context, a *attempt, beats *heartbeats) (receipt, error) {
	unlock, err := w.locks.lock(ctx, string(a.Ticket.Job))
	if err != nil {
		return receipt{}, err
	}
	defer unlock()
	if err := w.sendUnsentOf(ctx, a.Ticket.Job); err != nil {
		return receipt{}, err
	}
	earlier, done, err := w.prepare(ctx, a)
	if err != nil {
		return receipt{}, err
	}
	defer done()
	// An earlier attempt finished, and only the server never heard of it.
	if earlier.accepted != "" {
		return receipt{Attempt: earlier.accepted, Parcel: earlier.commits[earlier.accepted]}, nil
	}

	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-ctx.Done():
		return receipt{}, ctx.Err()
	}
	got := receipt{Attempt: a.Name}
	if a.order.Call != nil {
		got.Parcel, err = w.call(ctx, a, beats)
	} else {
		got.Parcel, err = w.runChecks(ctx, a)
	}
	return got, err
}

var errNoOrder = errors.New("it has no such job")

// prepare fetches and reads an attempt's order, and returns what other attempts have pushed.
func (w *worker) prepare(ctx context.Context, a *attempt) (earlier delivery, done func(), err error) {
	id := a.Ticket.Job
	commits, err := w.transport.fetch(ctx, id)
	if err != nil {
		return earlier, nil, err
	}
	if commits[orderName] != a.Ticket.Order || a.Ticket.Order == "" {
		return earlier, nil, workerFaultError{fmt.Errorf("its remote %s is not the driver's, as %w: start it in a clone of this repository, and give each repository a task queue of its own",
			w.Config.Fleet.Remote, errNoOrder)}
	}
	if err := w.transport.read(ctx, a.Ticket.Order, &a.order); err != nil {
		return earlier, nil, err
	}
	if (a.order.Call == nil) == (a.order.Check == nil) {
		return earlier, nil, fmt.Errorf("invalid order %s: it must have either a call or a check", id.ref(orderName))
	}
	known, err := secrets.Known(ctx, w.Repo, a.order.Config)
	if err != nil {
		return earlier, nil, err
	}
	if earlier, err = w.transport.readDelivery(ctx, commits); err != nil {
		return earlier, nil, err
	}
	a.secrets = known
	a.pool, done, err = w.usePool(poolFile{Place: id.place(), Config: a.order.Config, Driver: a.order.Driver})
	if err == nil {
		a.pool.RedactLogs(known)
	}
	return earlier, done, err
}

func (w *worker) runChecks(ctx context.Context, a *attempt) (gitops.Hash, error) {
	result, err := secrets.Guard(a.pool, a.secrets).Check(ctx, *a.order.Check)
	if err != nil {
		return "", err
	}
	p := parcel{Worker: w.Name, Check: &result}
	for _, check := range result.Checks {
		// Each check has a directory in that of the run.
		if check.Log != "" {
			p.Logs = filepath.Dir(filepath.Dir(check.Log))
		}
	}
	return w.send(ctx, a, p)
}

func (w *worker) call(ctx context.Context, a *attempt, beats *heartbeats) (gitops.Hash, error) {
	c := *a.order.Call
	c.ID = a.callID()
	if c.LimitUSD > 0 {
		c.LimitUSD = max(c.LimitUSD-beats.spentUSD(), minLimitUSD)
	}
	if c.Resume != nil {
		resume := *c.Resume
		c.Resume = nil
		if home, dir := splitWorktree(resume.Worktree); home == w.Name {
			resume.Worktree = dir
			c.Resume = &resume
		}
	}
	if err := w.checkAgent(ctx, c.Agent); err != nil {
		return "", workerFaultError{err}
	}
	// A worker that was suspended wakes up to attempts that the server has given up since.
	// The next regular heartbeat would stop one only after its agent had started to spend.
	beats.send(ctx)
	if err := ctx.Err(); err != nil {
		return "", err
	}

	if err := jsonfile.WriteWithDirs(w.unsentPath(a), a); err != nil {
		return "", err
	}
	feed := newTranscriptFeed(a)
	beats.feed.Store(feed)
	result, err := w.meteredCall(ctx, a, c, beats)
	if err != nil {
		return "", err
	}
	beats.count(result.Usage)
	commit, err := w.sendCall(ctx, a, result, feed.all())
	if err != nil {
		return "", err
	}
	return commit, os.Remove(w.unsentPath(a))
}

// checkAgent is what a driver makes sure of before a sprint on its own machine.
func (w *worker) checkAgent(ctx context.Context, agent config.Agent) error {
	name := cmp.Or(append([]string{string(agent.CLI)}, slices.Concat(agent.Command, agent.ACP)...)...)
	if err := agents.Check(name, agent, w.Repo.Root); err != nil {
		return err
	}
	return agents.CheckVendor(ctx, name, agent, os.Environ())
}

// driverTimeout has room for a second try, after a killed driver's last poll took the first.
const driverTimeout = helloInterval + 2*time.Second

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
		if _, err := sayHello(ctx, w.server, driverQueue(place), driverTimeout); err != nil {
			return ctx.Err() == nil
		}
		_ = awake.Sleep(ctx, helloInterval)
	}
	return false
}

// namedLocks is a mutex for each name.
type namedLocks struct{ held sync.Map }

// tryLock returns a nil unlock if the name is locked, and then a channel that is closed when it no longer is.
func (l *namedLocks) tryLock(name string) (unlock func(), released <-chan struct{}) {
	own := make(chan struct{})
	if other, held := l.held.LoadOrStore(name, own); held {
		return nil, other.(chan struct{})
	}
	return func() { l.held.Delete(name); close(own) }, nil
}

func (l *namedLocks) lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		unlock, released := l.tryLock(name)
		if unlock != nil {
			return unlock, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
