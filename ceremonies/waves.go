package ceremonies

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/sprints"
)

// runWaves gives each story a lane as soon as it may start, until all have
// landed or nothing more can run.
func (d *driver) runWaves(ctx context.Context) error {
	if err := d.schedule(ctx, sprints.State.Dispatch, d.runLane); err != nil {
		return err
	}
	// With no lane active, only money keeps a runnable story from starting.
	state := d.journal.State()
	if state.Halt == nil && slices.ContainsFunc(state.Stories, state.Runnable) && len(state.Dispatch(nil)) == 0 {
		return &sprints.Stop{Cause: sprints.CauseBudget, Detail: state.Shortfall(sprints.Implementer)}
	}
	return nil
}

func (d *driver) runLane(ctx context.Context, id sprints.StoryID) error {
	if err := d.lane.Run(ctx, id); err != nil {
		return err
	}
	return d.keepUp(ctx)
}
