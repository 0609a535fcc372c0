// Package caller gets an agent's answer to a question. It wraps the job seam,
// once for all agents, in what the ledger's rules demand: the budget, rate
// limits, retries, and asking again for a missing verdict.
//
// A [Caller] needs no sprint. A [Team] adds what is particular to one.
package caller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/templates"
)

// Caller calls agents, at most max_jobs at once.
type Caller struct {
	repo      *gitops.Repository
	store     Store
	templates *templates.Set
	runner    job.Runner

	maxJobs int64
	slots   *semaphore.Weighted
	meter   meter
	outages outages
	clock   clock
	// adopted is set before any job starts.
	adopted []*adoption
}

// New returns a caller that records its calls in the store.
func New(repo *gitops.Repository, store Store, set *templates.Set, runner job.Runner) *Caller {
	c := &Caller{repo: repo, store: store, templates: set}
	c.runner = timedRunner{runner, &c.clock}
	c.maxJobs = int64(c.budget().Config.MaxJobs)
	c.slots = semaphore.NewWeighted(c.maxJobs)
	c.meter.readings = map[calls.ID][]calls.Usage{}
	return c
}

func (c *Caller) budget() calls.Budget {
	request, _ := c.store.Watch(calls.Assignee{})
	return request.Budget
}

// call runs an agent once, between its two records.
func (c *Caller) call(ctx context.Context, p prepared) error {
	if err := c.start(ctx, &p); err != nil {
		return err
	}
	if p.start.Agent != p.resumer {
		p.Resume = nil
	}
	result, err := c.run(ctx, p)
	c.slots.Release(1)
	if err != nil {
		return leftOpen{err}
	}
	return c.afterOutage(ctx, p.start, result.Reply)
}

func (c *Caller) run(ctx context.Context, p prepared) (calls.Result, error) {
	result, err := c.metered(ctx, p.ID, func(ctx context.Context) (calls.Result, error) { return c.runner.Call(ctx, p.Call) })
	if err != nil {
		return result, fmt.Errorf("call the %s: %w", p.start.Assignee, err)
	}
	c.outages.pace(p.start, &result.Reply, awake.Now())
	return result, c.finish(ctx, p.start, result)
}

// leftOpen is why a call has no result in the ledger. Only the next driver can
// collect one, so it hides its cause from callers that would try again.
type leftOpen struct{ error }

// errNotYet means that a call waits for money, for a rate limit to lift or for an outage to pass.
var errNotYet = errors.New("not yet")

// start waits until the call may run, and returns with its start recorded and a slot taken.
func (c *Caller) start(ctx context.Context, p *prepared) error {
	for {
		if err := c.slots.Acquire(ctx, 1); err != nil {
			return err
		}
		_, changed := c.store.Watch(p.start.Assignee)
		var next calls.Decision
		err := c.store.Begin(ctx, p.start, func(request calls.Request) (calls.Start, error) {
			request.Budget = c.meter.addTo(request.Budget)
			next = request.Next(p.lack, time.Now())
			err := c.assign(ctx, p, request, next)
			return p.start, err
		})
		if err == nil {
			return nil
		}
		c.slots.Release(1)
		if !errors.Is(err, errNotYet) {
			return err
		}
		wait(ctx, changed, next.Until)
	}
}

// assign gives a call its id, its agent and its limits, or says why it cannot start now.
func (c *Caller) assign(ctx context.Context, p *prepared, request calls.Request, next calls.Decision) (err error) {
	if stop := sprints.StopFor(request.Assignee, next); stop != nil {
		return stop
	}
	switch next.Action {
	case calls.Wait:
		return errNotYet
	case calls.Answered:
		return sprints.ErrStale
	}
	route := next.Route
	p.start.ID = callID(request.Count+1, request.Assignee)
	p.start.Agent, p.start.Model, p.start.Effort, p.start.Detour = route.Name, route.Agent.Model, route.Agent.Effort, route.Why
	p.start.LimitUSD = request.Limit(route.Name)

	p.ID, p.Agent = p.start.ID, route.Agent
	p.LimitUSD, p.DefaultUSD = next.LimitUSD, request.DefaultUSD
	p.Allowance = request.Allowance(p.start, next.LimitUSD)
	p.Deny, err = denyRules(ctx, c.repo, p.InstructionBase, route.Agent)
	return err
}

func callID(n int, assignee calls.Assignee) calls.ID {
	if assignee.Story == "" {
		return calls.ID(fmt.Sprintf("%04d-%s", n, assignee.Role))
	}
	return calls.ID(fmt.Sprintf("%04d-%s-%s", n, assignee.Role, gitops.RefSafe(string(assignee.Story))))
}

// wait returns when the ledger changes, or at a time that is still to come.
func wait(ctx context.Context, changed <-chan struct{}, until time.Time) {
	// Timers stand still while a laptop sleeps, so the wall clock is read again now and then.
	pause := time.Minute
	if left := time.Until(until); left > -time.Second {
		pause = min(max(left, 10*time.Millisecond), pause)
	}
	select {
	case <-ctx.Done():
	case <-changed:
	case <-time.After(pause):
	}
}

func (c *Caller) finish(ctx context.Context, call calls.Start, result calls.Result) error {
	return c.store.Finish(ctx, call, func(request calls.Request) (costed calls.Result, halt string) {
		request.Budget = c.meter.addTo(request.Budget)
		costed = result
		costed.Reply, halt = request.Ended(call, result.Reply, time.Now())
		return costed, halt
	})
}

// meter holds what the running calls have consumed, which the ledger learns only when they end.
type meter struct {
	mu       sync.Mutex
	readings map[calls.ID][]calls.Usage
}

func (m *meter) set(id calls.ID, attempts []calls.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.readings[id] = attempts
}

// addTo returns the budget with the readings of the calls that it has running.
func (m *meter) addTo(budget calls.Budget) calls.Budget {
	m.mu.Lock()
	defer m.mu.Unlock()
	return budget.Metered(m.readings)
}

// metered runs or collects a call, and ends it when all calls together have used up the budget.
func (c *Caller) metered(ctx context.Context, id calls.ID, run func(context.Context) (calls.Result, error)) (calls.Result, error) {
	return job.Metered(ctx, func(attempts []calls.Usage) bool {
		c.meter.set(id, attempts)
		return c.meter.addTo(c.budget()).AtCap()
	}, run)
}

// adoption is a call that a dead driver started, and that still runs on a fleet.
type adoption struct {
	story backlog.StoryID
	// done is closed when the call's result is recorded, or err says why it is not.
	done chan struct{}
	err  error
}

// Recover records what became of the calls that a dead driver left, except
// those that are still running and wanted.
func (c *Caller) Recover(ctx context.Context, running func(context.Context, calls.ID) (bool, error)) error {
	for _, call := range c.budget().Running {
		busy, err := running(ctx, call.ID)
		if err == nil && (!busy || !c.store.Wanted(call.Start)) {
			err = c.collect(ctx, call.Start)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Adopt waits in the background for the calls that Recover left, and stops them
// when ctx ends. It comes before any other job, and calls failed if one cannot
// be collected. The function that it returns waits for them all.
func (c *Caller) Adopt(ctx context.Context, failed func()) (wait func() error) {
	var adopted []*adoption
	for _, call := range c.budget().Running {
		a := &adoption{story: call.Story, done: make(chan struct{})}
		adopted = append(adopted, a)
		// The call runs whether or not a slot is free, as when max_jobs has been lowered.
		slotted := c.slots.TryAcquire(1)
		go func() {
			defer close(a.done)
			if err := c.collect(ctx, call.Start); err != nil {
				a.err = leftOpen{err}
				failed()
			}
			if slotted {
				c.slots.Release(1)
			}
		}()
	}
	c.adopted = adopted
	return func() (err error) {
		for _, a := range adopted {
			<-a.done
			err = cmp.Or(err, a.err)
		}
		return err
	}
}

// Await returns once the adopted calls on a story, or with none those on the
// whole sprint, are recorded.
func (c *Caller) Await(story backlog.StoryID) error {
	for _, a := range c.adopted {
		if a.story != story {
			continue
		}
		<-a.done
		if a.err != nil {
			return a.err
		}
	}
	return nil
}

// StopAdopted stops the calls that Recover left, and records them.
func (c *Caller) StopAdopted(ctx context.Context) error {
	ended, end := context.WithCancel(ctx)
	end()
	return c.Adopt(ended, end)()
}

// collect records a call of an earlier driver. One that still runs is ended once it is no longer wanted.
func (c *Caller) collect(ctx context.Context, call calls.Start) error {
	ctx, end := c.while(ctx, func() bool { return c.store.Wanted(call) })
	defer end()
	result, err := c.metered(ctx, call.ID, func(ctx context.Context) (calls.Result, error) { return c.runner.Collect(ctx, call.ID) })
	if err != nil {
		return fmt.Errorf("collect call %s: %w", call.ID, err)
	}
	return c.finish(ctx, call, result)
}
