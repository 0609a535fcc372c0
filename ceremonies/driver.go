package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/ceremonies/internal/custody"
	"github.com/scrum-cli/scrum/ceremonies/internal/gauge"
	"github.com/scrum-cli/scrum/ceremonies/internal/intake"
	"github.com/scrum-cli/scrum/ceremonies/internal/lane"
	"github.com/scrum-cli/scrum/ceremonies/internal/notify"
	"github.com/scrum-cli/scrum/ceremonies/internal/pulls"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// driver holds the ceremonies of one sprint. Whoever makes one has the sprint's lock.
type driver struct {
	*custody.Sprint
	lane  *lane.Lane
	gauge *gauge.Gauge
	// pulls is nil unless the work goes to GitHub.
	pulls *pulls.Loop

	watcher  Watcher
	planOnly bool
	course   course
	// preview takes the place of GitHub for a review that is not to be posted.
	preview func(string)
	// newBacklog means that the watcher has yet to see the backlog.
	newBacklog bool
	// awaitAdopted returns once no call of an earlier driver runs.
	awaitAdopted func() error
}

func newDriver(held *custody.Sprint, watcher Watcher) *driver {
	return &driver{
		Sprint: held, watcher: watcher,
		lane:  &lane.Lane{Repo: held.Repo, Journal: held.Journal, Team: held.Team, Queue: held.Queue, Secrets: held.Secrets},
		gauge: &gauge.Gauge{Repo: held.Repo, Journal: held.Journal, Team: held.Team},
	}
}

// drive brings the branch in line, and holds ceremonies until the sprint closes or stops.
func (d *driver) drive(ctx context.Context, alignBranch func(context.Context) error) (_ sprints.State, err error) {
	announced := (&notify.Notifier{Repo: d.Repo, Journal: d.Journal, Secrets: d.Secrets, Note: d.watcher.Note}).Start(ctx)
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

// withAdopted does some work beside the calls that outlived the last driver.
// Like any running job, those finish before a stop and are ended by an error.
func (d *driver) withAdopted(ctx context.Context, work func(context.Context) error) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	d.awaitAdopted = d.Team.Adopt(ctx, end)
	err := work(ctx)
	if _, stopped := errors.AsType[*sprints.Stop](err); err != nil && !stopped && ctx.Err() == nil {
		end()
		return cmp.Or(err, d.awaitAdopted())
	}
	return cmp.Or(d.awaitAdopted(), err)
}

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
	watchers.Go(func() { defer stop(); overrun = d.Team.AwaitOverrun(working) })

	err := work(working)
	stop()
	watchers.Wait()
	if overrun != nil && errors.Is(err, context.Canceled) {
		err = overrun
	}
	return cmp.Or(followErr, err)
}

func (d *driver) holdCeremonies(ctx context.Context) error {
	ceremonies := map[sprints.Ceremony]func(context.Context) error{
		sprints.InPlanning: d.plan,
		sprints.InWaves:    d.runWaves,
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
	for ctx.Err() == nil {
		if err := d.settle(ctx, d.keepUp); err != nil {
			return err
		}
		state := d.Journal.State()
		// Only stories can go on beside the last driver's calls, and each waits for its own.
		storywise := state.Ceremony() == sprints.InWaves && !state.AtBoundary() && !d.planOnly
		if len(state.Running) > 0 && !storywise {
			if err := d.awaitAdopted(); err != nil {
				return err
			}
			state = d.Journal.State()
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

// settle does some work, and records the stop that it may end in. Work that the
// rules refuse because the user has meanwhile decided otherwise is no error:
// the caller looks at the state again.
func (d *driver) settle(ctx context.Context, work func(context.Context) error) error {
	steered := d.Journal.State().Steered
	err := gitops.DespitePrune(func() error { return work(ctx) })
	if stop, ok := errors.AsType[*sprints.Stop](err); ok {
		err = d.record(ctx, *stop)
	}
	if errors.Is(err, sprints.ErrOvertaken) {
		return nil
	}
	state := d.Journal.State()
	if refusal, ok := errors.AsType[sprints.Refusal](err); ok {
		if state.Steered > steered || state.Finished() {
			return nil
		}
		return fmt.Errorf("internal error: the rules refused the driver: %s", string(refusal))
	}
	return err
}

func (d *driver) record(ctx context.Context, stop sprints.Stop) error {
	return d.Journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		switch {
		case !stop.Halts():
			return []sprints.Fact{sprints.Blocked{Stop: stop}}, nil
		case state.Halt == nil:
			return []sprints.Fact{sprints.Halted{Stop: stop}}, nil
		default:
			return nil, nil
		}
	})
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
		err = state.Halt
	case err != nil && !stopped:
		return err
	case stopped && stop.Halts():
		if err := d.record(ctx, *stop); err != nil {
			return err
		}
	}
	// A sprint that has not closed must not be left looking as if it had.
	if _, tagErr := d.ownTag(ctx); tagErr != nil {
		return tagErr
	}
	return err
}

// noticeDrift puts a drift on record, once. It blocks nothing.
func (d *driver) noticeDrift(ctx context.Context) error {
	state := d.Journal.State()
	if text := intake.Drift(d.Repo, state.Binding); text != "" && !slices.Contains(state.Notices, text) {
		return d.Journal.Record(ctx, sprints.Noticed{Text: text})
	}
	return nil
}

// keepPlan has plan.md follow changes as they come. What keeps it from that,
// such as a branch that was moved, is met and told by the ceremonies.
func (d *driver) keepPlan(ctx context.Context) {
	for ctx.Err() == nil {
		_, changed := d.Journal.Watch()
		_ = d.FollowPlan(context.WithoutCancel(ctx))
		select {
		case <-ctx.Done():
		case <-changed:
		}
	}
}
