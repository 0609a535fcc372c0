package ceremonies

import (
	"context"
	"errors"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// settle does some work, and records the stop that it may end in. Work that the
// rules refuse because the user has meanwhile decided otherwise is no error:
// the caller looks at the state again.
func (d *driver) settle(ctx context.Context, work func(context.Context) error) error {
	steered := d.Journal.State().Version
	err := gitops.RetryOnPrune(func() error { return work(ctx) })
	if stop, ok := errors.AsType[*sprints.Stop](err); ok {
		err = d.recordStop(ctx, *stop)
	}
	if errors.Is(err, sprints.ErrStale) {
		return nil
	}
	state := d.Journal.State()
	if refusal, ok := errors.AsType[sprints.Refusal](err); ok {
		if state.Version > steered || state.Finished() {
			return nil
		}
		return fmt.Errorf("internal error: the rules refused the driver: %s", string(refusal))
	}
	return err
}

// recordStop blocks one story or role, or halts the sprint unless it is halted already.
func (d *driver) recordStop(ctx context.Context, stop sprints.Stop) error {
	return d.Journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		return sprints.Stopping(state, stop), nil
	})
}

// conclude turns however the ceremonies ended into what the caller is told.
func (d *driver) conclude(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = &sprints.Stop{Cause: sprints.CauseInterrupted, Detail: "The running jobs were ended, and their work was saved."}
	}
	ctx = context.WithoutCancel(ctx)
	stop, stopped := errors.AsType[*sprints.Stop](err)
	switch state := d.Journal.State(); {
	case state.Closed():
		d.tidy(ctx)
		return nil
	case state.Finished():
		err = state.Stops.Halt()
	case err != nil && !stopped:
		return err
	case stopped && stop.Halts():
		if err := d.recordStop(ctx, *stop); err != nil {
			return err
		}
	}
	// The next run may be in another clone, as in CI, and would never find this one's jobs.
	if caller.IsStop(err, sprints.CausePullWaiting) && len(d.Journal.State().Calls.Running) == 0 {
		if err := d.Runner.Fleet.Remove(ctx); err != nil {
			d.Note.Printf("The jobs' refs could not be removed from the fleet's remote: %v", err)
		}
	}
	// A sprint that has not closed must not be left looking as if it had.
	if _, tagErr := d.ownTag(ctx); tagErr != nil {
		return tagErr
	}
	return err
}
