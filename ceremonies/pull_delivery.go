package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
)

// PullOptions say how work goes to GitHub. The zero value changes nothing.
type PullOptions struct {
	Mode sprints.PullMode
	// Withdraw has a sprint do without its pull request, and close with its tag alone.
	Withdraw bool
	// Merge also merges the pull request, once it is green and approved.
	// It holds for later runs too, until MergeOff is given.
	Merge sprints.MergeMethod
	// Once handles what is there, and stops where it would have to wait.
	Once bool

	// allowedHead is where a fork's pull request was when the user allowed its code.
	allowedHead gitops.Hash
}

// MergeOff takes back an earlier request to merge.
const MergeOff sprints.MergeMethod = "off"

// over returns a delivery with the options laid over it.
func (o PullOptions) over(delivery sprints.Delivery) (sprints.Delivery, error) {
	delivery.Mode, delivery.Merge = cmp.Or(o.Mode, delivery.Mode), cmp.Or(o.Merge, delivery.Merge)
	if o.Merge == MergeOff {
		delivery.Merge = ""
	}
	if o.Withdraw {
		delivery.Mode, delivery.Merge = sprints.NoPull, ""
	}
	if !delivery.On() && (o.Merge != "" || o.Once) {
		return delivery, errors.New("--merge and --once are about a pull request: add --pr")
	}
	return delivery, nil
}

// planDelivery reads a new sprint's issue into its charter, and makes sure that
// its pull request can be opened. The hub is nil if there is to be none.
func planDelivery(ctx context.Context, repo *gitops.Repository, charter *sprints.Params, opts RunOptions) (*pullrequest.Hub, sprints.Delivery, error) {
	delivery, err := opts.Pull.over(sprints.Delivery{})
	if err == nil && charter.Config.ChecksRemotely() && delivery.Mode != sprints.StoryPulls {
		err = errors.New("with pr.checks: remote, CI checks each story on a pull request of its own: add --pr=story")
	}
	if err != nil || !delivery.On() && opts.Issue == "" {
		return nil, delivery, err
	}
	hub, err := pullrequest.Connect(ctx, repo, charter.Config.PR, opts.Watcher.note)
	if err == nil && opts.Issue != "" {
		err = readIssue(ctx, repo, hub, charter, opts.Issue)
	}
	if err != nil || !delivery.On() {
		return nil, delivery, err
	}
	delivery.Target = cmp.Or(charter.Config.PR.Base, charter.BaseBranch)
	delivery, err = hub.Plan(ctx, delivery, charter.Base, opts.Watcher.note)
	return hub, delivery, err
}

func readIssue(ctx context.Context, repo *gitops.Repository, hub *pullrequest.Hub, charter *sprints.Params, name string) error {
	home, number, err := github.ParseIssue(name, hub.Repo)
	if err != nil {
		return err
	}
	if !home.Is(hub.Repo) {
		return fmt.Errorf("that issue is in %s, and this is a clone of %s: run scrum in a clone of the first", home, hub.Repo)
	}
	issue, err := hub.Issue(ctx, number)
	if charter.Issue = number; err != nil || charter.Goal != "" {
		return err
	}
	if !issue.Author.MaySteer {
		return sprints.Refusal(fmt.Sprintf(`%s wrote #%d and has no write access, so its text may not steer an agent: read it, and give the goal in your own words with scrum run --issue %d "<goal>"`,
			issue.Author.Login, number, number))
	}
	known, err := pool.KnownSecrets(ctx, repo, charter.Config)
	if err == nil {
		charter.Goal = known.Redact(strings.TrimSpace(issue.Title + "\n\n" + issue.Body))
	}
	return err
}

// rejoin readies a sprint that is resumed for GitHub: it takes what another
// clone has done since, and records a change of delivery. From then on the
// watcher hears of events. The hub is nil if the sprint has no pull request.
func rejoin(ctx context.Context, repo *gitops.Repository, j *journal.Journal, opts ResumeOptions) (*pullrequest.Hub, error) {
	defer func() { j.Observe = opts.Watcher.Event }()
	state := j.State()
	delivery, err := opts.Pull.over(state.Delivery)
	if err != nil {
		return nil, err
	}
	var hub *pullrequest.Hub
	if delivery.On() {
		if hub, err = pullrequest.Connect(ctx, repo, state.Config.PR, opts.Watcher.note); err != nil {
			return nil, err
		}
		if _, err := pullrequest.Receive(ctx, repo, hub.Remote, j, false); err != nil {
			return nil, err
		}
		state = j.State()
		if delivery, err = opts.Pull.over(state.Delivery); err != nil {
			return nil, err
		}
	}
	if number := state.Pull("").Number; hub != nil && number != 0 && opts.Pull.Merge != "" {
		// The request to merge is for the base that the pull request has now.
		pr, err := hub.Pull(ctx, number)
		if err != nil {
			return nil, err
		}
		if pr.State == github.StateOpen {
			delivery.Target = pr.Base.Name
		}
	}
	reopens := state.Closed() && opts.Pull.Mode != sprints.NoPull && state.Pull("").Outcome != sprints.PullMerged
	if !reopens && (delivery == state.Delivery || state.Pull("").Outcome == sprints.PullMerged) {
		return hub, nil
	}
	if delivery.On() {
		delivery.Head, delivery.Target = cmp.Or(delivery.Head, state.Branch), cmp.Or(delivery.Target, state.Config.PR.Base, state.BaseBranch)
		if delivery, err = hub.Plan(ctx, delivery, state.Base, opts.Watcher.note); err != nil {
			return nil, err
		}
	}
	if delivery.On() && !state.Delivery.On() {
		if err := tellOfClosers(ctx, repo, state, opts.Watcher); err != nil {
			return nil, err
		}
	}
	return hub, j.Record(ctx, sprints.DeliveryChosen{Delivery: delivery})
}

// tellOfClosers names the issues that the work so far would close. Its lanes let
// that pass while there was no pull request, and landed commits are never reworded.
func tellOfClosers(ctx context.Context, repo *gitops.Repository, state sprints.State, watcher Watcher) error {
	commits, err := repo.Commits(ctx, gitops.Range{From: state.Base, To: state.Tip})
	for _, commit := range commits {
		for _, issue := range github.ClosesIssues(commit.Message) {
			watcher.note("The message of %s makes GitHub close the issue %s once the pull request is merged.", commit.Hash.Short(), issue)
		}
	}
	return err
}

// attach connects the driver to GitHub, if there is a hub.
func (d *driver) attach(hub *pullrequest.Hub, opts PullOptions) {
	if hub == nil {
		return
	}
	sharer := &pullrequest.Sharer{Sprint: d.Sprint, Remote: hub.Remote}
	d.pulls = &pullrequest.Loop{Sharer: sharer, Hub: hub, Queue: d.queue, Once: opts.Once, AllowedHead: opts.allowedHead}
	d.lane.Attend, d.Caller.CI = d.pulls.Attend, d.pulls.Check
}

// keepUp shares the journal, and ends the pull requests of finished stories.
// It runs between steps, so that a driver which another has overtaken soon stops spending.
func (d *driver) keepUp(ctx context.Context) error {
	if state := d.Journal.State(); d.pulls == nil || state.Halt != nil || state.Finished() || state.Purpose == sprints.ForReview {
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
