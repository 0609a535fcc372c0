package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	sdk "go.temporal.io/sdk/worker"

	"github.com/scrum-cli/scrum/internal/advice"
)

// helloInterval is how long a job may be queued before a worker is looked for, and how long the answer holds.
const helloInterval = 3 * time.Second

// errNoWorker means that no worker serves a queue.
var errNoWorker = errors.New("no worker")

func noWorker(queue, address string) error {
	return advice.Errorf("no worker serves the task queue %s at %s", queue, address).
		WithFix("start one with `scrum-fleet worker --queue %s`, in a clone of this repository", queue).Wrapping(errNoWorker)
}

// greet asks any worker of a queue for its version. The server's list of
// pollers would not do: it keeps dead workers for minutes, and drops busy ones.
func (d *driver) greet(ctx context.Context, server client.Client, queue string, patience time.Duration) error {
	answer, err := sayHello(ctx, server, helloQueue(queue), patience)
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
func sayHello(ctx context.Context, server client.Client, queue string, patience time.Duration) (answer hello, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience+rpcTimeout)
	defer cancel()
	handle, err := server.ExecuteActivity(ctx, client.StartActivityOptions{
		ID: unique("hello"), TaskQueue: queue, ScheduleToCloseTimeout: patience,
		// A dead process's last poll may still take the question.
		StartToCloseTimeout: min(patience, helloInterval), RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Millisecond, MaximumAttempts: 5},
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

// lastHello is the latest word on one queue, which all the jobs that wait there share.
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
		last.unanswered = errors.Is(d.greet(ctx, server, queue, helloInterval), errNoWorker)
		last.at = time.Now()
	}
	return last.unanswered
}
