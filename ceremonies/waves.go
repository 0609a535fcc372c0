package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

type workerResult struct {
	story backlog.StoryID
	err   error
	// parked is the stop of a story that lacks money, or waits on GitHub. It is
	// the sprint's only once nothing else runs, since others may still get on.
	parked error
}

// schedule works on stories in parallel, and picks more at every change of state,
// until none is running and none can start. An error cancels them all.
func (d *driver) schedule(ctx context.Context) error {
	if state := d.Journal.State(); state.Ceremony() == sprints.InPlanning {
		defer d.Runner.Warm(ctx, state.Tip, likelyLanes(state))()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var workers conc.WaitGroup
	defer workers.Wait()

	var (
		active          []backlog.StoryID
		running         int
		failure, parked error
		results         = make(chan workerResult)
	)
	for {
		state, changed := d.Journal.Watch()
		for _, action := range sprints.Next(state, d.target, active) {
			if action.Story != "" && ctx.Err() == nil {
				active = append(active, action.Story)
				running++
				workers.Go(func() { d.workOn(ctx, action, results) })
			}
		}
		if running == 0 {
			return cmp.Or(failure, ctx.Err(), parked)
		}
		select {
		case <-changed:
		case end := <-results:
			running--
			failure = cmp.Or(failure, end.err)
			parked = cmp.Or(end.parked, parked)
			if end.err != nil {
				cancel()
			}
			if end.parked == nil {
				active = slices.DeleteFunc(active, func(id backlog.StoryID) bool { return id == end.story })
			}
		}
	}
}

func (d *driver) workOn(ctx context.Context, action sprints.Action, results chan<- workerResult) {
	// The scheduler must hear of a panic too, or it would wait for ever and conc never raise it.
	end := workerResult{story: action.Story, err: errors.New("a worker panicked")}
	defer func() { results <- end }()
	end.err = d.runStep(ctx, func(ctx context.Context) error {
		err := d.do(ctx, action)
		if caller.IsStop(err, sprints.CauseBudget, sprints.CausePullWaiting) {
			end.parked, err = err, nil
		}
		return err
	})
}

// runLane takes a story from its implementer, through its pipeline, to the merge queue.
func (d *driver) runLane(ctx context.Context, id backlog.StoryID) error {
	if err := d.Caller.Await(id); err != nil {
		return err
	}
	if err := d.lane.Run(ctx, id); err != nil {
		return err
	}
	return d.syncPulls(ctx)
}
