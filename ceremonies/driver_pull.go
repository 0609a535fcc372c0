package ceremonies

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// attach connects the driver to GitHub, if there is a hub.
func (d *driver) attach(hub *pullrequest.Hub, opts sprints.PullOptions) {
	if hub == nil {
		return
	}
	d.pulls = &pullrequest.Loop{Sprint: d.Sprint, Hub: hub, Queue: d.queue, Once: opts.Once, AllowedHead: opts.AllowedHead}
	d.lane.Attend, d.Caller.CI = d.pulls.Attend, d.pulls.Check
}

// keepUp shares the journal, and ends the pull requests of finished stories.
// It runs between steps, so that a driver which another has overtaken soon stops spending.
func (d *driver) keepUp(ctx context.Context) error {
	if state := d.Journal.State(); d.pulls == nil || state.Stops.Halt() != nil || state.Finished() || state.Purpose == sprints.ForReview {
		return nil
	}
	// The work here needs no network. What does will wait for it.
	if err := d.pulls.Share(ctx); err != nil && !errors.Is(err, gitops.ErrUnreachable) {
		return err
	}
	return d.pulls.Retire(ctx)
}

// handOver leaves on the remote what another clone needs to carry on, and the close tag.
func (d *driver) handOver(ctx context.Context) {
	state := d.Journal.State()
	if d.pulls == nil || state.Purpose == sprints.ForReview || ctx.Err() != nil {
		return
	}
	if err := d.pulls.Share(ctx); err != nil && !caller.IsStop(err, sprints.CauseElsewhere) {
		d.Note.Printf("The journal was not pushed, and `scrum sync` tries again: %v", err)
	}
}

// reviewPull is all the work of a review's journal.
func (d *driver) reviewPull(ctx context.Context) error {
	state := d.Journal.State()
	story := state.Stories[0]
	round, err := d.lane.Survey(ctx, story, d.pulls.ChecksOf)
	if err != nil {
		return err
	}
	review, err := d.pulls.Compose(round)
	if err != nil {
		return err
	}
	if d.watcher.Preview != nil {
		d.watcher.Preview(pullrequest.Preview(review))
		return &sprints.Stop{Cause: sprints.CausePaused, Detail: "Nothing was posted. Resuming posts this review, and calls no agent again."}
	}
	return d.pulls.Post(ctx, review, round.Outcome())
}
