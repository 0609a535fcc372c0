package caller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// minGrace is the least time for which running jobs may go on past the phase's limit.
const minGrace = config.Duration(5 * time.Second)

// AwaitOverrun returns the stop that has to end the running jobs, or nil once
// ctx ends. Past timeouts.phase nothing starts, and what runs has a tenth of
// that time more to finish.
func (t *Team) AwaitOverrun(ctx context.Context) *sprints.Stop {
	return t.awaitStop(ctx, func() *sprints.Stop {
		state := t.journal.State()
		return t.overrun(state, graceAfter(state.Config.Timeouts.Phase))
	})
}

func (t *Team) overrun(state sprints.State, grace config.Duration) *sprints.Stop {
	ceremony, limit := state.Ceremony(), state.Config.Timeouts.Phase
	busy := state.Busy[ceremony] + t.clock.peek()
	// A retro that hangs ends at timeouts.agent, and the sprint closes without it.
	if busy-grace <= limit || ceremony == sprints.InRetro {
		return nil
	}
	return phaseTimeout(ceremony, busy, limit)
}

// AskInTime is Ask for a question that is a whole ceremony, outside any sprint.
// Its calls are ended once they have run past timeouts.phase and the grace after it.
func (c *Caller) AskInTime(ctx context.Context, ceremony sprints.Ceremony, q Question, brief Brief) (Report, error) {
	limit := c.budget().Config.Timeouts.Phase
	ctx, end := context.WithCancel(ctx)
	overrun := make(chan *sprints.Stop, 1)
	go func() {
		defer end()
		overrun <- c.awaitStop(ctx, func() *sprints.Stop {
			if busy := c.clock.peek(); busy > limit+graceAfter(limit) {
				return phaseTimeout(ceremony, busy, limit)
			}
			return nil
		})
	}()
	answer, err := c.Ask(ctx, q, brief)
	end()
	if stop := <-overrun; stop != nil && errors.Is(err, context.Canceled) {
		return answer, stop
	}
	return answer, err
}

// awaitStop returns the first stop that is due while a job runs, or nil once ctx ends.
func (c *Caller) awaitStop(ctx context.Context, due func() *sprints.Stop) *sprints.Stop {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if stop := due(); stop != nil && c.clock.ticking() {
			return stop
		}
	}
}

func graceAfter(limit config.Duration) config.Duration { return max(limit/10, minGrace) }

func phaseTimeout(ceremony sprints.Ceremony, busy, limit config.Duration) *sprints.Stop {
	return &sprints.Stop{
		Cause:  sprints.CausePhaseTimeout,
		Detail: fmt.Sprintf("Jobs have run for %s in %s, and timeouts.phase is %s.", busy, ceremony, limit),
	}
}

// timedRunner runs a clock during each job.
type timedRunner struct {
	runner job.Runner
	clock  *clock
}

func (r timedRunner) Call(ctx context.Context, call job.Call) (calls.Result, error) {
	defer r.clock.start()()
	return r.runner.Call(ctx, call)
}

func (r timedRunner) Collect(ctx context.Context, id calls.ID) (calls.Result, error) {
	defer r.clock.start()()
	return r.runner.Collect(ctx, id)
}

func (r timedRunner) Check(ctx context.Context, check job.Check) (job.CheckResult, error) {
	defer r.clock.start()()
	return r.runner.Check(ctx, check)
}

// clock measures the time for which at least one job runs, while the machine is not frozen.
type clock struct {
	mu         sync.Mutex
	running    int
	since      awake.Time
	unrecorded time.Duration
}

// start counts a job until stop is called.
func (c *clock) start() (stop func()) {
	c.count(+1)
	return func() { c.count(-1) }
}

// count adds jobs that start, or takes away those that end.
func (c *clock) count(jobs int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	c.running += jobs
}

func (c *clock) ticking() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.running > 0
}

func (c *clock) tick() {
	now := awake.Now()
	if c.running > 0 {
		c.unrecorded += now.Sub(c.since)
	}
	c.since = now
}

// peek returns the time that is not in the journal yet.
func (c *clock) peek() config.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	return config.Duration(c.unrecorded)
}

// take is peek for a caller that will record the time.
func (c *clock) take() config.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	unrecorded := c.unrecorded
	c.unrecorded = 0
	return config.Duration(unrecorded.Round(time.Millisecond))
}
