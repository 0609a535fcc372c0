package session

import (
	"cmp"
	"context"
	"errors"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/sprints"
)

// Supervise does some work while it follows the journal, and ends that work on an
// abort or an overrun. The background function runs beside it, until its context ends.
func (s *Sprint) Supervise(ctx context.Context, background func(context.Context), work func(context.Context) error) error {
	working, stop := context.WithCancel(ctx)
	var (
		watchers  conc.WaitGroup
		followErr error
		overrun   *sprints.Stop
	)
	watchers.Go(func() { defer stop(); followErr = s.Journal.Follow(working) })
	watchers.Go(func() { defer stop(); s.awaitAbort(working) })
	watchers.Go(func() { background(working) })
	watchers.Go(func() { defer stop(); overrun = s.Caller.AwaitOverrun(working) })

	err := work(working)
	stop()
	watchers.Wait()
	if overrun != nil && errors.Is(err, context.Canceled) {
		err = overrun
	}
	return cmp.Or(followErr, err)
}

func (s *Sprint) awaitAbort(ctx context.Context) {
	for {
		state, changed := s.Journal.Watch()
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
