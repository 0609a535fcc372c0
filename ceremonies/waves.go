package ceremonies

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// waves gives each story a lane as soon as it may start, until all have
// landed or nothing more can run.
func (d *driver) waves(ctx context.Context) error {
	if err := d.schedule(ctx, startable, d.runLane); err != nil {
		return err
	}
	// Money that a call of the last driver has reserved may come free.
	if err := d.awaitAdopted(); err != nil {
		return err
	}
	// With no lane active, only money keeps a runnable story from starting.
	state := d.Journal.State()
	if state.Halt == nil && slices.ContainsFunc(state.Stories, state.Runnable) && len(state.Dispatch(nil)) == 0 {
		return &sprints.Stop{Cause: sprints.CauseBudget, Detail: estimate.Shortfall(state, roles.Implementer)}
	}
	return nil
}

// startable also picks a story that was added or replanned meanwhile, for its design.
func startable(state sprints.State, active []backlog.StoryID) []backlog.StoryID {
	lanes := slices.DeleteFunc(slices.Clone(active), func(id backlog.StoryID) bool { return state.Story(id).Step() == pipeline.StepDesign })
	picked := slices.DeleteFunc(state.Dispatch(lanes), func(id backlog.StoryID) bool { return slices.Contains(active, id) })
	return append(picked, undesigned(state, active)...)
}

// runLane takes a story through its implementer, the checks, the proof, the
// verifier, the critic and the panel, to the merge queue.
func (d *driver) runLane(ctx context.Context, id backlog.StoryID) error {
	if err := d.Caller.Await(id); err != nil {
		return err
	}
	if d.Journal.State().Story(id).Step() == pipeline.StepDesign {
		return d.designLate(ctx, id)
	}
	if err := d.lane.Run(ctx, id); err != nil {
		return err
	}
	return d.keepUp(ctx)
}
