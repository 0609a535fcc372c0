package ceremonies

import (
	"context"
	"errors"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"

	"github.com/scrum-cli/scrum/ceremonies/internal/lane"
	"github.com/scrum-cli/scrum/ceremonies/internal/notify"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/sprints"
)

// driver holds the ceremonies of one sprint. Whoever makes one has the sprint's lock.
type driver struct {
	*session.Sprint
	queue *mergequeue.Queue
	lane  *lane.Lane
	// pulls is nil unless the work goes to GitHub.
	pulls *pullrequest.Loop

	watcher  Watcher
	planOnly bool
	course   course
	// newBacklog means that the watcher has yet to see the backlog.
	newBacklog bool
	// awaitAdopted returns once no call of an earlier driver runs.
	awaitAdopted func() error
}

func newDriver(s *session.Sprint, watcher Watcher) *driver {
	queue := &mergequeue.Queue{Sprint: s}
	return &driver{Sprint: s, queue: queue, lane: &lane.Lane{Sprint: s, Queue: queue}, watcher: watcher}
}

// drive brings the branch in line, and holds ceremonies until the sprint closes or stops.
func (d *driver) drive(ctx context.Context, alignBranch func(context.Context) error) (_ sprints.State, err error) {
	announced := notify.Start(ctx, d.Sprint)
	defer func() { announced(err) }()
	err = d.attend(ctx, func(ctx context.Context) error {
		return d.withAdopted(ctx, func(ctx context.Context) error {
			if err := d.settle(ctx, alignBranch); err != nil {
				return err
			}
			if err := d.settle(ctx, d.noticeDrift); err != nil {
				return err
			}
			return d.holdCeremonies(ctx)
		})
	})
	if errors.Is(err, errArrived) {
		err = nil
	}
	err = d.conclude(ctx, err)
	d.handOver(ctx)
	return d.Journal.State(), err
}

// holdCeremonies looks at the state, holds the first ceremony that has work left, and repeats.
func (d *driver) holdCeremonies(ctx context.Context) error {
	ceremonies := map[sprints.Ceremony]func(context.Context) error{
		sprints.InPlanning: d.planning,
		sprints.InWaves:    d.waves,
		sprints.InReview:   d.review,
		sprints.InAudit:    d.audit,
		sprints.InRetro:    d.retro,
		sprints.InClose:    d.close,
	}
	if purpose := d.Journal.State().Purpose; purpose == sprints.ForReview {
		ceremonies[sprints.InClose] = d.reviewPull
	} else if purpose == sprints.ForPlan {
		ceremonies[sprints.InPlanning] = d.writeRoadmap
	}
	var last sprints.Ceremony
	for ctx.Err() == nil {
		if err := d.settle(ctx, d.keepUp); err != nil {
			return err
		}
		state := d.Journal.State()
		// Only stories can go on beside the last driver's calls, and each waits for its own.
		storywise := state.Ceremony() == sprints.InWaves && !state.AtBoundary() && !d.planOnly
		if len(state.Calls.Running) > 0 && !storywise {
			if err := d.awaitAdopted(); err != nil {
				return err
			}
			state = d.Journal.State()
		}
		if state.Ceremony() != last && !state.Finished() {
			if err := d.recount(ctx); err != nil {
				return err
			}
			last, state = state.Ceremony(), d.Journal.State()
		}
		work := ceremonies[state.Ceremony()]
		switch stop := state.Standstill(); {
		case state.Closed():
			return nil
		case stop != nil:
			return stop
		case d.planOnly && state.Ceremony() == sprints.InWaves:
			return d.Journal.Record(ctx, sprints.Prepared{})
		case state.AtBoundary():
			work = d.cross
		}
		if err := d.settle(ctx, work); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// noticeDrift puts a drift on record, once. It blocks nothing.
func (d *driver) noticeDrift(ctx context.Context) error {
	state := d.Journal.State()
	if text := settings.Drift(d.Repo, state.Binding); text != "" && !slices.Contains(state.Notices, text) {
		return d.Journal.Record(ctx, sprints.Noticed{Text: text})
	}
	return nil
}
