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

// picker chooses the stories to start beside the active ones.
type picker func(state sprints.State, active []backlog.StoryID) []backlog.StoryID

type ending struct {
	story backlog.StoryID
	err   error
	// parked is the stop of a story that lacks money, or waits on GitHub. It is
	// the sprint's only once nothing else runs, since others may still get on.
	parked error
}

// schedule works on stories in parallel, and picks again at every change of
// state, until none runs and none is picked. An error ends them all.
func (d *driver) schedule(ctx context.Context, pick picker, work func(context.Context, backlog.StoryID) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var workers conc.WaitGroup
	defer workers.Wait()

	var (
		active          []backlog.StoryID
		running         int
		failure, parked error
		endings         = make(chan ending)
	)
	for {
		state, changed := d.Journal.Watch()
		if ctx.Err() == nil {
			for _, id := range pick(state, active) {
				active, running = append(active, id), running+1
				workers.Go(func() { d.workOn(ctx, id, work, endings) })
			}
		}
		if running == 0 {
			return cmp.Or(failure, ctx.Err(), parked)
		}
		select {
		case <-changed:
		case end := <-endings:
			running--
			failure, parked = cmp.Or(failure, end.err), cmp.Or(end.parked, parked)
			if end.err != nil {
				cancel()
			}
			if end.parked == nil {
				active = slices.DeleteFunc(active, func(id backlog.StoryID) bool { return id == end.story })
			}
		}
	}
}

func (d *driver) workOn(ctx context.Context, id backlog.StoryID, work func(context.Context, backlog.StoryID) error, endings chan<- ending) {
	// The scheduler must hear of a panic too, or it would wait for ever and conc never raise it.
	end := ending{story: id, err: errors.New("a worker panicked")}
	defer func() { endings <- end }()
	end.err = d.settle(ctx, func(ctx context.Context) error {
		err := work(ctx, id)
		if caller.IsStop(err, sprints.CauseBudget, sprints.CausePullWaiting) {
			end.parked, err = err, nil
		}
		return err
	})
}
