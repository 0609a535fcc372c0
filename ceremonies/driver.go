package ceremonies

import (
	"fmt"

	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"

	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"

	"github.com/scrum-cli/scrum/ceremonies/internal/lane"
	"github.com/scrum-cli/scrum/ceremonies/internal/notify"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/measure"
	"github.com/scrum-cli/scrum/sprints"
)

// driver holds the ceremonies of one sprint. Whoever makes one has the sprint's lock.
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

func newDriver(s *session.Sprint, watcher Watcher) *driver {
	queue := &mergequeue.Queue{Sprint: s}
	return &driver{Sprint: s, queue: queue, lane: &lane.Lane{Sprint: s, Queue: queue}, watcher: watcher}
}

// drive brings the branch in line, and holds ceremonies until the sprint closes or stops.
func (d *driver) drive(ctx context.Context, alignBranch func(context.Context) error) (_ sprints.State, err error) {
	announced := notify.Start(ctx, d.Sprint)
	defer func() { announced(err) }()
	err = d.Supervise(ctx, d.queue.KeepPlan, func(ctx context.Context) error {
		return d.withAdopted(ctx, func(ctx context.Context) error {
			if err := d.settle(ctx, alignBranch); err != nil {
				return err
			}
			if err := d.settle(ctx, d.noticeDrift); err != nil {
				return err
			}
			return d.loop(ctx)
		})
	})
	err = d.conclude(ctx, err)
	d.handOver(ctx)
	return d.Journal.State(), err
}

// loop does what sprints.Next says, until it says nothing. It returns the stop that the sprint then waits at, if any.
func (d *driver) loop(ctx context.Context) error {
	var ceremony sprints.Ceremony
	for ctx.Err() == nil {
		if err := d.settle(ctx, d.keepUp); err != nil {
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
			err = d.settle(ctx, d.showBacklog)
		case actions[0].Story != "":
			err = d.settle(ctx, d.schedule)
		default:
			err = d.settle(ctx, func(ctx context.Context) error { return d.do(ctx, actions[0]) })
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
	return d.Journal.Record(ctx, sprints.Measured(due, measurements)...)
}

// noticeDrift puts a drift on record, once. It blocks nothing.
func (d *driver) noticeDrift(ctx context.Context) error {
	state := d.Journal.State()
	if text := settings.Drift(d.Repo, state.Binding); text != "" && !slices.Contains(state.Notices, text) {
		return d.Journal.Record(ctx, sprints.Noticed{Text: text})
	}
	return nil
}
