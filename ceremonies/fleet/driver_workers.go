package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	sdk "go.temporal.io/sdk/worker"

	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// helloInterval is how long a job may be queued before a worker is looked for, and how long the answer holds.
const helloInterval = 3 * time.Second

// errNoWorker means that no worker serves a queue.
var errNoWorker = errors.New("no worker")

func noWorker(queue, address string) error {
	return advice.Errorf("no worker serves the task queue %s at %s", queue, address).
		WithFix("start one with `scrum-fleet worker --queue %s`, in a clone of this repository", queue).Wrapping(errNoWorker)
}

// checkWorkers asks any worker of a queue for its version. The server's list of
// pollers would not do: it keeps dead workers for minutes, and drops busy ones.
func (d *driver) checkWorkers(ctx context.Context, server client.Client, queue string, timeout time.Duration) error {
	answer, err := sayHello(ctx, server, helloQueue(queue), timeout)
	switch _, unanswered := errors.AsType[*temporal.TimeoutError](err); {
	case unanswered:
		return noWorker(queue, d.fleet.Address)
	case err != nil:
		return explainServer(d.fleet, err)
	case answer.Version == d.version:
		return nil
	}
	mismatch := versionError(answer.Worker, answer.Version, d.version)
	if !hasOtherWorker(ctx, server, queue, []string{answer.Worker}) {
		return mismatch
	}
	d.note(fmt.Sprintf("Other workers have to do the jobs, since %v.", mismatch))
	return nil
}

// sayHello returns the answer of whoever polls the queue.
func sayHello(ctx context.Context, server client.Client, queue string, timeout time.Duration) (answer hello, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout+rpcTimeout)
	defer cancel()
	handle, err := server.ExecuteActivity(ctx, client.StartActivityOptions{
		ID: unique("hello"), TaskQueue: queue, ScheduleToCloseTimeout: timeout,
		// A dead process's last poll may still take the question.
		StartToCloseTimeout: min(timeout, helloInterval), RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Millisecond, MaximumAttempts: 5},
	}, helloActivity)
	if err == nil {
		err = handle.Get(ctx, &answer)
	}
	return answer, err
}

// answerWorkers lets them see, until Close, that a driver is metering the calls of a sprint's place.
func (d *driver) answerWorkers(server client.Client, place string) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.answering == nil {
		answer := func(context.Context) (hello, error) { return hello{Version: d.version}, nil }
		d.answering, err = startPoller(server, driverQueue(place), helloActivity, answer, sdk.Options{})
	}
	return err
}

// lastHello is the latest answer from one queue, which all the jobs that wait there share.
type lastHello struct {
	sync.Mutex
	at         time.Time
	unanswered bool
}

func (d *driver) lacksWorkers(ctx context.Context, server client.Client, queue string) bool {
	entry, _ := d.hellos.LoadOrStore(queue, &lastHello{})
	last := entry.(*lastHello)
	last.Lock()
	defer last.Unlock()
	if time.Since(last.at) > helloInterval {
		last.unanswered = errors.Is(d.checkWorkers(ctx, server, queue, helloInterval), errNoWorker)
		last.at = time.Now()
	}
	return last.unanswered
}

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
		// The call goes to a blocked login after all, and the sprint gets its outcome: it then waits or falls back.
		d.unblock(rec.agent)
		rec.agent = ""
	default:
		return false, nil
	}
	o.pause = min(max(2*o.pause, firstRefusalPause), longestRefusalPause)
	if awake.Sleep(ctx, o.pause) != nil {
		return false, nil
	}
	rec.Home = ""
	rec.Skipped += refused.attempts
	rec.Refusals++
	return true, d.save(rec)
}

// hasOtherWorker goes by who has polled the hello queue, as busy workers do too. It may count one that has just died.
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

const (
	// shortRateLimit is a rate limit that the whole sprint waits out, rather than try every worker.
	shortRateLimit = time.Minute
	// defaultBlockTime is for a login that does not say when it works again.
	defaultBlockTime = 15 * time.Minute
)

// agentKey tells apart the agents that may have logins or limits of their own.
type agentKey string

func keyOf(a config.Agent) agentKey {
	return agentKey(fmt.Sprintf("%q %q %q %q %q", a.CLI, a.Command, a.ACP, a.Model, a.Env))
}

// login is an agent on a worker.
type login struct {
	agent  agentKey
	worker string
}

// workersToAvoid returns the workers on which an agent cannot work now.
func (d *driver) workersToAvoid(agent agentKey) (workers []string) {
	for key, until := range d.blocked.Range {
		if l := key.(login); l.agent == agent && time.Now().Before(until.(time.Time)) {
			workers = append(workers, l.worker)
		}
	}
	return workers
}

// unblock lets every worker try an agent again.
func (d *driver) unblock(agent agentKey) {
	for _, worker := range d.workersToAvoid(agent) {
		d.blocked.Delete(login{agent, worker})
	}
}

// skipBlockedLogin keeps one worker's limit or failed login from stopping the sprint. While
// another worker may do better, the call counts as interrupted, and so is made again from its work.
func (d *driver) skipBlockedLogin(ctx context.Context, rec *record, worker string, result *calls.Result) {
	until := result.RetryAt
	lasts := result.Outcome.NeedsUser() || result.Outcome == calls.PlanUsedUp ||
		result.Outcome == calls.RateLimited && time.Until(until) > shortRateLimit
	if !lasts || rec.agent == "" {
		return
	}
	if until.IsZero() {
		until = time.Now().Add(defaultBlockTime)
	}
	d.blocked.Store(login{rec.agent, worker}, until)
	if server, err := d.server(ctx); err != nil || !hasOtherWorker(ctx, server, rec.Queue, d.workersToAvoid(rec.agent)) {
		d.unblock(rec.agent)
		return
	}
	d.note(fmt.Sprintf("The agent on %s gets no call until %s (%s), and other workers take them.", worker, until.Local().Format(time.DateTime), result.Outcome))
	result.Outcome, result.RetryAt, result.Conversation = calls.Interrupted, time.Time{}, ""
}
