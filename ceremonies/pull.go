package ceremonies

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// ForeignOptions are for working on any pull request.
type ForeignOptions struct {
	// Pull is its number or its URL.
	Pull string
	// AllowFork lets code from a fork run on this machine.
	AllowFork bool
	// Flags override the configuration's settings.
	Flags   config.Flags
	Watcher Watcher

	// Merge and Once are for FixPull, and as in PullOptions.
	Merge sprints.MergeMethod
	Once  bool
	// ReloadConfig is for FixPull, where a journal carries on, and as in ResumeOptions.
	ReloadConfig bool
	// Preview, for ReviewPull, gets the review instead of GitHub. The journal
	// stays open, so posting it afterwards costs nothing.
	Preview func(string)
}

// FixPull runs the fix loop on a pull request, and returns as Run does. One
// that a journal here or on the remote is about carries on in that journal.
func FixPull(ctx context.Context, repo *gitops.Repository, opts ForeignOptions) (sprints.State, error) {
	f, err := findForeign(ctx, repo, opts)
	if err != nil {
		return sprints.State{}, err
	}
	known, err := pullrequest.AllJournals(ctx, repo, f.hub.Remote)
	if err != nil {
		return sprints.State{}, err
	}
	for _, state := range slices.Backward(known) {
		if state.Purpose != sprints.ForReview && state.Status(false) != sprints.StatusAborted && isAbout(state, f.pr.Number) {
			pull := PullOptions{Mode: state.Delivery.Mode, Merge: opts.Merge, Once: opts.Once, allowedHead: f.pr.Head.Commit}
			return Resume(ctx, repo, state.ID, ResumeOptions{Flags: opts.Flags, ReloadConfig: opts.ReloadConfig, Watcher: opts.Watcher, Pull: pull})
		}
	}

	if err := f.prepare(ctx); err != nil {
		return sprints.State{}, err
	}
	delivery, err := PullOptions{Merge: opts.Merge}.over(sprints.Delivery{Mode: sprints.SprintPull, Head: f.pr.Head.Name, Target: f.pr.Base.Name, Fork: f.pr.ForkURL})
	switch remote := f.settings.Config.ChecksRemotely(); {
	case err != nil:
		return sprints.State{}, err
	case f.pr.Fork && (f.pr.ForkURL == "" || remote):
		return sprints.State{}, sprints.Refusal(fmt.Sprintf("fixes to #%d cannot be pushed to its fork, or checked there: its author has to allow edits by maintainers, and pr.checks to be local", f.pr.Number))
	case remote:
		delivery.Mode = sprints.StoryPulls
	}
	if delivery, err = f.hub.Plan(ctx, delivery, f.head, nil); err != nil {
		return sprints.State{}, err
	}
	charter := f.charter(sprints.ForFix, fmt.Sprintf("pr-%d", f.pr.Number), f.head, known)
	if charter.Upstream, err = f.repo.MergeBase(ctx, f.head, f.pr.Base.Commit); err != nil {
		charter.Upstream = f.pr.Base.Commit // A shallow clone may lack the commit that they share.
	}
	return f.drive(ctx, charter, sprints.DeliveryChosen{Delivery: delivery}, f.opened(), sprints.PullPushed{Commit: f.head, Head: f.head})
}

func isAbout(state sprints.State, number int) bool {
	_, owns := state.Owner(number)
	return owns
}

// ReviewPull runs the checks, the verifier, the critic and the panel on a pull
// request's head, and posts one review. It returns as Run does. A head is paid
// for and reviewed once.
func ReviewPull(ctx context.Context, repo *gitops.Repository, opts ForeignOptions) (sprints.State, error) {
	f, err := findForeign(ctx, repo, opts)
	if err == nil {
		err = f.prepare(ctx)
	}
	if err != nil {
		return sprints.State{}, err
	}
	ids, err := journal.List(ctx, repo)
	if err != nil {
		return sprints.State{}, err
	}
	known := journal.States(ctx, repo, ids)
	for _, state := range known {
		same := state.Purpose == sprints.ForReview && isAbout(state, f.pr.Number) && state.Stories[0].Round().Head == f.head
		if same && state.Status(false) != sprints.StatusAborted {
			return Resume(ctx, repo, state.ID, ResumeOptions{Flags: opts.Flags, Watcher: opts.Watcher, preview: opts.Preview})
		}
	}

	claim, err := f.claim(ctx)
	if err != nil {
		return sprints.State{}, err
	}
	spec := f.spec()
	return f.drive(ctx, f.charter(sprints.ForReview, fmt.Sprintf("pr-%d-review", f.pr.Number), claim.Base, known),
		sprints.DeliveryChosen{Delivery: sprints.Delivery{Mode: sprints.SprintPull, Head: f.pr.Head.Name, Target: f.pr.Base.Name}}, f.opened(),
		sprints.StoryAdded{Spec: spec, Design: &sprints.Design{}}, sprints.RoundOpened{Story: spec.ID}, sprints.Claimed{Story: spec.ID, Claim: claim})
}

// reviewPull is all the work of a review's journal.
func (d *driver) reviewPull(ctx context.Context) error {
	state := d.Journal.State()
	if !state.AwaitsPull("") {
		return d.Journal.Record(ctx, sprints.Closed{})
	}
	story := state.Stories[0]
	round, err := d.lane.Survey(ctx, story, d.pulls.ChecksOf)
	if err != nil {
		return err
	}
	review, err := d.pulls.Compose(round)
	if err != nil {
		return err
	}
	if d.preview != nil {
		d.preview(pullrequest.Preview(review))
		return &sprints.Stop{Cause: sprints.CausePaused, Detail: "Nothing was posted. Resuming posts this review, and calls no agent again."}
	}
	return d.pulls.Post(ctx, review, round.Outcome())
}
