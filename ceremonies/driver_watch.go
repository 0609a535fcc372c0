package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/sprints"
)

// attend does some work while it follows the journal, and ends that work on an abort or an overrun.
func (d *driver) attend(ctx context.Context, work func(context.Context) error) error {
	working, stop := context.WithCancel(ctx)
	var (
		watchers  conc.WaitGroup
		followErr error
		overrun   *sprints.Stop
	)
	watchers.Go(func() { defer stop(); followErr = d.Journal.Follow(working) })
	watchers.Go(func() { defer stop(); d.awaitAbort(working) })
	watchers.Go(func() { d.keepPlan(working) })
	watchers.Go(func() { defer stop(); overrun = d.Caller.AwaitOverrun(working) })

	err := work(working)
	stop()
	watchers.Wait()
	if overrun != nil && errors.Is(err, context.Canceled) {
		err = overrun
	}
	return cmp.Or(followErr, err)
}

func (d *driver) awaitAbort(ctx context.Context) {
	for {
		state, changed := d.Journal.Watch()
		if state.Status(true) == sprints.StatusAborted {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
	}
}

// keepPlan has plan.md follow changes as they come. What keeps it from that,
// such as a branch that was moved, is met and told by the ceremonies.
func (d *driver) keepPlan(ctx context.Context) {
	for ctx.Err() == nil {
		_, changed := d.Journal.Watch()
		_ = d.queue.UpdatePlan(context.WithoutCancel(ctx))
		select {
		case <-ctx.Done():
		case <-changed:
		}
	}
}

// recount records what lost attempts on a fleet have turned out to cost. The work does not wait for it.
func (d *driver) recount(ctx context.Context) error {
	late, err := d.Runner.Late(ctx)
	if err != nil && ctx.Err() == nil {
		d.Note.Printf("Results that workers sent late could not be looked for: %v", err)
	}
	if len(late) == 0 {
		return nil
	}
	return d.Journal.Decide(ctx, func(state sprints.State) (facts []sprints.Fact, _ error) {
		for _, id := range slices.Sorted(maps.Keys(late)) {
			facts = append(facts, state.Recounting(id, late[id])...)
		}
		return facts, nil
	})
}

// withAdopted does some work beside the calls that outlived the last driver.
// Like any running job, those finish before a stop and are ended by an error.
func (d *driver) withAdopted(ctx context.Context, work func(context.Context) error) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	d.awaitAdopted = d.Caller.Adopt(ctx, end)
	err := work(ctx)
	if _, stopped := errors.AsType[*sprints.Stop](err); err != nil && !stopped && ctx.Err() == nil {
		end()
		return cmp.Or(err, d.awaitAdopted())
	}
	return cmp.Or(d.awaitAdopted(), err)
}
