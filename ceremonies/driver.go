package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/lane"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/notify"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/measure"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// driver runs the ceremonies of one sprint. Whoever creates one holds the sprint's lock.
type driver struct {
	*session.Sprint
	queue *mergequeue.Queue
	lane  *lane.Lane
	// pulls is nil unless the work goes to GitHub.
	pulls *pullrequest.Loop

	watcher Watcher
	target  sprints.Target
	// newBacklog means that the watcher has yet to see the backlog.
	newBacklog bool
	// awaitAdopted returns once no call of an earlier driver runs.
	awaitAdopted func() error
}

// newDriver returns the driver of a session. The hub is nil unless the work goes to GitHub.
func newDriver(s *session.Sprint, hub *pullrequest.Hub, pull sprints.PullOptions, watcher Watcher) *driver {
	queue := &mergequeue.Queue{Sprint: s}
	d := &driver{Sprint: s, queue: queue, lane: &lane.Lane{Sprint: s, Queue: queue}, watcher: watcher}
	if hub != nil {
		d.pulls = &pullrequest.Loop{Sprint: s, Hub: hub, Queue: queue, Once: pull.Once, AllowedHead: pull.AllowedHead}
		d.lane.Attend = d.pulls.Attend
		d.Caller.CI = d.pulls.Check
	}
	return d
}

// drive aligns the branch with the journal, and runs the sprint until it closes or stops.
func (d *driver) drive(ctx context.Context, alignBranch func(context.Context) error) (_ sprints.State, err error) {
	announced := notify.Start(ctx, d.Sprint)
	defer func() { announced(err) }()
	err = d.Supervise(ctx, d.queue.KeepPlan, func(ctx context.Context) error {
		return d.withAdopted(ctx, func(ctx context.Context) error {
			if err := d.runStep(ctx, alignBranch); err != nil {
				return err
			}
			if err := d.runStep(ctx, d.noticeDrift); err != nil {
				return err
			}
			return d.loop(ctx)
		})
	})
	err = d.finish(ctx, err)
	d.pushJournal(ctx)
	return d.Journal.State(), err
}

// loop does what sprints.Next returns, until it returns nothing. It returns
// the stop that the sprint then waits at, if any.
func (d *driver) loop(ctx context.Context) error {
	var ceremony sprints.Ceremony
	for ctx.Err() == nil {
		if err := d.runStep(ctx, d.syncPulls); err != nil {
			return err
		}
		if state := d.Journal.State(); state.Ceremony() != ceremony && !state.Finished() {
			ceremony = state.Ceremony()
			if err := d.recount(ctx); err != nil {
				return err
			}
		}
		state := d.Journal.State()
		var err error
		switch actions := sprints.Next(state, d.target, nil); {
		case len(actions) == 0:
			if stop := state.Standstill(); stop != nil {
				return stop
			}
			return nil
		case d.newBacklog && state.Phase == phases.Design:
			d.newBacklog = false
			err = d.runStep(ctx, d.showBacklog)
		case actions[0].Story != "":
			err = d.runStep(ctx, d.schedule)
		default:
			err = d.runStep(ctx, func(ctx context.Context) error { return d.do(ctx, actions[0]) })
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// do carries out one action. A *sprints.Stop that it returns is not recorded yet.
func (d *driver) do(ctx context.Context, action sprints.Action) error {
	switch action.Task {
	case sprints.DoRecord:
		return d.Journal.Record(ctx, action.Fact)
	case sprints.DoStop:
		return action.Stop
	case sprints.DoAwaitCalls:
		return d.awaitAdopted()
	case sprints.DoMeasure:
		return d.measureDue(ctx, action.Gates)
	case sprints.DoCross:
		return d.cross(ctx)
	case sprints.DoWriteBacklog:
		return d.askOwner(ctx)
	case sprints.DoDesign:
		return d.design(ctx, action.Story)
	case sprints.DoPublishPlan:
		return d.publishPlan(ctx, string(d.Journal.ID()))
	case sprints.DoRunLane:
		return d.runLane(ctx, action.Story)
	case sprints.DoStopForBudget:
		return &sprints.Stop{Cause: sprints.CauseBudget, Detail: estimate.Shortfall(d.Journal.State(), roles.Implementer)}
	case sprints.DoCheckBase:
		return d.checkBase(ctx)
	case sprints.DoWriteReview:
		return d.review(ctx)
	case sprints.DoAudit:
		return d.audit(ctx)
	case sprints.DoWriteRetro:
		return d.retro(ctx)
	case sprints.DoSeal:
		return d.seal(ctx)
	case sprints.DoAttendPull:
		return d.deliver(ctx)
	case sprints.DoReviewPull:
		return d.reviewPull(ctx)
	case sprints.DoTag, sprints.DoClose:
		return d.close(ctx, action.Task == sprints.DoTag)
	default:
		panic(fmt.Sprintf("unknown task %q", action.Task))
	}
}

// cross moves the sprint on from a phase that has no work left, or stops it there.
func (d *driver) cross(ctx context.Context) error {
	left := d.target
	err := d.Journal.Decide(ctx, func(state sprints.State) (facts []sprints.Fact, err error) {
		facts, left, err = sprints.Cross(state, d.target)
		return facts, err
	})
	d.target = left
	return err
}

func (d *driver) measureDue(ctx context.Context, due []gates.Gate) error {
	measurements, err := measure.Gates(ctx, d.Sprint, due, "")
	if err != nil {
		return err
	}
	return d.Journal.Record(ctx, sprints.MeasurementFacts(due, measurements)...)
}

// noticeDrift records, once, that the spec has changed since it was bound. It blocks nothing.
func (d *driver) noticeDrift(ctx context.Context) error {
	state := d.Journal.State()
	if text := settings.SpecDrift(d.Repo, state.Binding); text != "" && !slices.Contains(state.Notices, text) {
		return d.Journal.Record(ctx, sprints.Noticed{Text: text})
	}
	return nil
}

// runStep does some work, and records the stop that it may end in. It is not an
// error if the rules refuse the work because the user has acted meanwhile: the
// caller reads the state again.
func (d *driver) runStep(ctx context.Context, work func(context.Context) error) error {
	version := d.Journal.State().Version
	err := gitops.RetryOnPrune(func() error { return work(ctx) })
	if stop, ok := errors.AsType[*sprints.Stop](err); ok {
		err = d.recordStop(ctx, *stop)
	}
	if errors.Is(err, sprints.ErrStale) {
		return nil
	}
	state := d.Journal.State()
	if refusal, ok := errors.AsType[sprints.Refusal](err); ok {
		if state.Version > version || state.Finished() {
			return nil
		}
		return fmt.Errorf("internal error: the rules refused the driver: %s", string(refusal))
	}
	return err
}

// recordStop blocks one story or role, or halts the sprint unless it is halted already.
func (d *driver) recordStop(ctx context.Context, stop sprints.Stop) error {
	return d.Journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		return sprints.StopFacts(state, stop), nil
	})
}

// finish records how the run ended, cleans up, and returns the error for the caller.
func (d *driver) finish(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = &sprints.Stop{Cause: sprints.CauseInterrupted, Detail: "The running jobs were ended, and their work was saved."}
	}
	ctx = context.WithoutCancel(ctx)
	stop, stopped := errors.AsType[*sprints.Stop](err)
	switch state := d.Journal.State(); {
	case state.Closed():
		// The sprint is closed whether or not this works.
		if err := d.CleanUp(ctx); err != nil {
			d.Note.Printf("The worktrees could not all be removed, and `scrum cleanup` tries again: %v", err)
		}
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

// syncPulls pushes the journal, and retires the pull requests of finished stories.
// It runs between steps, so that a driver stops spending soon after another takes over.
func (d *driver) syncPulls(ctx context.Context) error {
	if state := d.Journal.State(); d.pulls == nil || state.Stops.Halt() != nil || state.Finished() || state.IsReview() {
		return nil
	}
	// The work here needs no network. What does will wait for it.
	if err := d.pulls.Share(ctx); err != nil && !errors.Is(err, gitops.ErrUnreachable) {
		return err
	}
	return d.pulls.Retire(ctx)
}

// pushJournal pushes what another clone needs to resume the sprint, and the close tag.
func (d *driver) pushJournal(ctx context.Context) {
	state := d.Journal.State()
	if d.pulls == nil || state.IsReview() || ctx.Err() != nil {
		return
	}
	if err := d.pulls.Share(ctx); err != nil && !caller.IsStop(err, sprints.CauseElsewhere) {
		d.Note.Printf("The journal was not pushed, and `scrum sync` tries again: %v", err)
	}
}

// recount records the cost of lost attempts that a fleet's workers reported late.
// A failure to fetch them does not stop the sprint.
func (d *driver) recount(ctx context.Context) error {
	late, err := d.Runner.Fleet.Late(ctx)
	if err != nil && ctx.Err() == nil {
		d.Note.Printf("Could not fetch the late results of workers: %v", err)
	}
	if len(late) == 0 {
		return nil
	}
	return d.Journal.Decide(ctx, func(state sprints.State) (facts []sprints.Fact, _ error) {
		for _, id := range slices.Sorted(maps.Keys(late)) {
			facts = append(facts, sprints.RecountFacts(state, id, late[id])...)
		}
		return facts, nil
	})
}

// withAdopted does some work beside the calls that outlived the last driver.
// Like any running job, those finish before a stop and are ended by an error.
func (d *driver) withAdopted(ctx context.Context, work func(context.Context) error) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	d.awaitAdopted = d.Caller.Adopt(ctx, end)
	err := work(ctx)
	if _, stopped := errors.AsType[*sprints.Stop](err); err != nil && !stopped && ctx.Err() == nil {
		end()
		return cmp.Or(err, d.awaitAdopted())
	}
	return cmp.Or(d.awaitAdopted(), err)
}
