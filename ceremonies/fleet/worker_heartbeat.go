package fleet

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints/calls"
)

const (
	beatInterval = time.Second
	// beatsKept is for how many heartbeats an entry is repeated, as the driver does not see each one.
	beatsKept = 5
)

// heartbeats tells the driver how an attempt goes. It bypasses the SDK's own heartbeats,
// which end a job when a single one fails: a server that restarts must not cost a call.
type heartbeats struct {
	worker  *worker
	token   []byte
	attempt string
	stop    func()
	// beating is closed when the last heartbeat has been sent.
	quit, beating chan struct{}

	// starts holds the transcript's length at each of the last heartbeats.
	starts [beatsKept]int
	// feed is set from the agent's start.
	feed atomic.Pointer[transcriptFeed]

	mu    sync.Mutex
	spent map[string]calls.Usage
}

// startHeartbeats calls stop when the driver cancels the job, or the server has given it to another attempt.
func (w *worker) startHeartbeats(ctx context.Context, a *attempt, stop func()) *heartbeats {
	info := activity.GetInfo(ctx)
	h := &heartbeats{worker: w, token: info.TaskToken, attempt: a.Name, stop: stop, quit: make(chan struct{}), beating: make(chan struct{}), spent: map[string]calls.Usage{}}
	maps.Copy(h.spent, a.Ticket.Spent)
	var earlier heartbeat
	if activity.HasHeartbeatDetails(ctx) && activity.GetHeartbeatDetails(ctx, &earlier) == nil {
		maps.Copy(h.spent, earlier.Spent)
	}
	go func() {
		defer close(h.beating)
		for ticks := time.Tick(min(beatInterval, info.HeartbeatTimeout/4)); ; {
			select {
			case <-ticks:
				h.send(ctx)
			case <-h.quit:
				return
			}
		}
	}()
	return h
}

// spentUSD sums the known costs of the attempts so far.
func (h *heartbeats) spentUSD() float64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return calls.Spend{}.Add(calls.Reply{Lost: byAttempt(h.spent)}).USD
}

// count takes what this attempt has consumed so far, and returns that of all attempts.
func (h *heartbeats) count(usage calls.Usage) []calls.Usage {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.spent[h.attempt] = usage
	return byAttempt(h.spent)
}

// end returns what all attempts so far have consumed. An attempt that failed has no receipt to say so, and beats once more.
func (h *heartbeats) end(ctx context.Context, failed bool) map[string]calls.Usage {
	close(h.quit)
	<-h.beating
	if failed {
		h.send(ctx)
	}
	return h.spent
}

func (h *heartbeats) send(ctx context.Context) {
	next := h.read()
	err := request(ctx, func(ctx context.Context) error { return h.worker.server.RecordActivityHeartbeat(ctx, h.token, next) })
	if _, cancelled := errors.AsType[*temporal.CanceledError](err); cancelled || unknownActivity(err) {
		h.stop()
	}
}

func (h *heartbeats) read() heartbeat {
	h.mu.Lock()
	defer h.mu.Unlock()
	b := heartbeat{Progress: job.Progress{Worker: h.worker.Name}, Attempt: h.attempt}
	if feed := h.feed.Load(); feed != nil {
		b.From, b.Entries, b.Latest = feed.since(h.starts[0])
		copy(h.starts[:], h.starts[1:])
		h.starts[beatsKept-1] = b.From + len(b.Entries)
	}
	b.Spent = maps.Clone(h.spent)
	return b
}
