package fleet

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints"
)

const (
	beatInterval = time.Second
	// beatsKept is for how many heartbeats an entry is repeated, as the driver does not see each one.
	beatsKept = 5
	// meterShare keeps the reading of a long transcript to a twentieth of the time.
	meterShare = 20
)

// pulse sends an attempt's heartbeats. It goes past the SDK's own, which end a
// job when a single one fails: a server that restarts must not cost a call.
type pulse struct {
	worker  *worker
	token   []byte
	attempt string
	stop    func()
	// beating is closed when the last heartbeat has been sent.
	quit, beating chan struct{}

	// starts holds the transcript's length at each of the last heartbeats.
	starts    [beatsKept]int
	nextMeter time.Time

	mu    sync.Mutex
	spent map[string]sprints.Usage
	// call is set while the agent runs, and story from its start.
	call  *attempt
	story *narration
}

// startPulse calls stop when the driver cancels the job, or the server has given it to another attempt.
func (w *worker) startPulse(ctx context.Context, attempt string, stop func()) *pulse {
	info := activity.GetInfo(ctx)
	p := &pulse{worker: w, token: info.TaskToken, attempt: attempt, stop: stop, quit: make(chan struct{}), beating: make(chan struct{}), spent: map[string]sprints.Usage{}}
	var earlier beat
	if activity.HasHeartbeatDetails(ctx) && activity.GetHeartbeatDetails(ctx, &earlier) == nil {
		maps.Copy(p.spent, earlier.Spent)
	}
	go func() {
		defer close(p.beating)
		for beats := time.Tick(min(beatInterval, info.HeartbeatTimeout/4)); ; {
			select {
			case <-beats:
				p.send(ctx)
			case <-p.quit:
				return
			}
		}
	}()
	return p
}

func (p *pulse) follow(call *attempt, story *narration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.call, p.story = call, story
}

// settle takes the last word on what the attempt has consumed.
func (p *pulse) settle(usage sprints.Usage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.call, p.spent[p.attempt] = nil, usage
}

// end returns what all attempts so far have consumed. An attempt that failed has no receipt to say so, and beats once more.
func (p *pulse) end(ctx context.Context, failed bool) map[string]sprints.Usage {
	close(p.quit)
	<-p.beating
	if p.nextMeter = (time.Time{}); failed {
		p.send(ctx)
	}
	return p.spent
}

func (p *pulse) send(ctx context.Context) {
	next := p.read()
	err := request(ctx, func(ctx context.Context) error { return p.worker.server.RecordActivityHeartbeat(ctx, p.token, next) })
	if _, cancelled := errors.AsType[*temporal.CanceledError](err); cancelled || unknownActivity(err) {
		p.stop()
	}
}

func (p *pulse) read() beat {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := beat{Progress: job.Progress{Worker: p.worker.Name}, Attempt: p.attempt}
	if p.story != nil {
		b.From, b.Entries, b.Latest = p.story.since(p.starts[0])
		copy(p.starts[:], p.starts[1:])
		p.starts[beatsKept-1] = b.From + len(b.Entries)
	}
	if now := time.Now(); p.call != nil && now.After(p.nextMeter) {
		if usage, err := p.call.pool.UsageSoFar(p.call.callID()); err == nil {
			usage.Model = p.call.secrets.Redact(usage.Model)
			p.spent[p.attempt] = usage
		}
		p.nextMeter = now.Add(meterShare * time.Since(now))
	}
	b.Spent = maps.Clone(p.spent)
	return b
}
