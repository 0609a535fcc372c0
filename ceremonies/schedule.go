package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/sprints"
)

// picker chooses the stories to start beside the active ones.
type picker func(state sprints.State, active []sprints.StoryID) []sprints.StoryID

type ending struct {
	story sprints.StoryID
	err   error
	// unfunded is the stop of a story that has run out of money. It is the
	// sprint's only once nothing else runs, since cheaper calls may still fit.
	unfunded error
}

// schedule works on stories in parallel, and picks again at every change of
// state, until none runs and none is picked. An error ends them all.
func (d *driver) schedule(ctx context.Context, pick picker, work func(context.Context, sprints.StoryID) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var workers conc.WaitGroup
	defer workers.Wait()

	var (
		active            []sprints.StoryID
		running           int
		failure, unfunded error
		endings           = make(chan ending)
	)
	for {
		state, changed := d.journal.Watch()
		if ctx.Err() == nil {
			for _, id := range pick(state, active) {
				active, running = append(active, id), running+1
				workers.Go(func() { d.workOn(ctx, id, work, endings) })
			}
		}
		if running == 0 {
			return cmp.Or(failure, ctx.Err(), unfunded)
		}
		select {
		case <-changed:
		case end := <-endings:
			running--
			failure, unfunded = cmp.Or(failure, end.err), cmp.Or(end.unfunded, unfunded)
			if end.err != nil {
				cancel()
			}
			if end.unfunded == nil {
				active = slices.DeleteFunc(active, func(id sprints.StoryID) bool { return id == end.story })
			}
		}
	}
}

func (d *driver) workOn(ctx context.Context, id sprints.StoryID, work func(context.Context, sprints.StoryID) error, endings chan<- ending) {
	// The scheduler must hear of a panic too, or it would wait for ever and conc never raise it.
	end := ending{story: id, err: errors.New("a worker panicked")}
	defer func() { endings <- end }()
	end.err = d.settle(ctx, func(ctx context.Context) error {
		err := work(ctx, id)
		if isStop(err, sprints.CauseBudget) {
			end.unfunded, err = err, nil
		}
		return err
	})
}

func isStop(err error, causes ...sprints.Cause) bool {
	stop, ok := errors.AsType[*sprints.Stop](err)
	return ok && slices.Contains(causes, stop.Cause)
}
