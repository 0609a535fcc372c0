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
				workers.Go(func() { d.workOn(ctx, state.Story(action.Story), action, results) })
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

func (d *driver) workOn(ctx context.Context, story *sprints.Story, action sprints.Action, results chan<- workerResult) {
	// The scheduler must hear of a panic too, or it would wait for ever and conc never raise it.
	end := workerResult{story: action.Story, err: errors.New("a worker panicked")}
	defer func() { results <- end }()
	end.err = d.runStep(ctx, func(ctx context.Context) error {
		err := d.doWhileAssigned(ctx, story, action)
		if caller.IsStop(err, sprints.CauseBudget, sprints.CausePullWaiting) {
			end.parked, err = err, nil
		}
		return err
	})
}

// doWhileAssigned carries out an action on a story, and ends its jobs if the user
// withdraws the story. The error is then ErrStale, in place of any stop of that work.
func (d *driver) doWhileAssigned(ctx context.Context, story *sprints.Story, action sprints.Action) error {
	ctx, end := d.Caller.WhileAssigned(ctx, story)
	defer end()
	err := d.do(ctx, action)
	stop, stopped := errors.AsType[*sprints.Stop](err)
	moot := errors.Is(err, context.Canceled) || stopped && !stop.Halts()
	if moot && sprints.Withdrawn(d.Journal.State(), story) {
		return sprints.ErrStale
	}
	return err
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
