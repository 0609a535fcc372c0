package caller

import (
	"cmp"
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// adoption is a call that a dead driver started, and that still runs on a fleet.
type adoption struct {
	story backlog.StoryID
	// done is closed when the call's result is recorded, or err says why it is not.
	done chan struct{}
	err  error
}

// Recover records what became of the calls that a dead driver left, but for
// those that are still running.
func (c *Caller) Recover(ctx context.Context, running func(context.Context, calls.ID) (bool, error)) error {
	for _, call := range c.budget().Running {
		busy, err := running(ctx, call.ID)
		if err == nil && !busy {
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
		if <-a.done; a.err != nil {
			return a.err
		}
	}
	return nil
}

// Dismiss stops the calls that Recover left, and records them.
func (c *Caller) Dismiss(ctx context.Context) error {
	ended, end := context.WithCancel(ctx)
	end()
	return c.Adopt(ended, end)()
}

func (c *Caller) collect(ctx context.Context, call calls.Start) error {
	result, err := c.metered(ctx, call.ID, func(ctx context.Context) (calls.Result, error) { return c.runner.Collect(ctx, call.ID) })
	if err != nil {
		return fmt.Errorf("collect call %s: %w", call.ID, err)
	}
	return c.finish(ctx, call, result)
}
