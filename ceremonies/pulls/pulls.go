// Package pulls fixes and reviews any pull request, in a journal of its own.
package pulls

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/survey"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Options are for working on any pull request.
type Options struct {
	// Pull is its number or its URL.
	Pull string
	// AllowFork lets code from a fork run on this machine.
	AllowFork bool
	// Flags override the configuration's settings.
	Flags   config.Flags
	Watcher ceremonies.Watcher

	// Kind and AllowTestChanges are for Review, and as in check.Options.
	Kind             backlog.Kind
	AllowTestChanges []string

	// Merge and Once are for Fix, and as in sprints.PullOptions.
	Merge sprints.MergeMethod
	Once  bool
	// ReloadConfig is for Fix, where a journal is resumed, and as in ceremonies.ResumeOptions.
	ReloadConfig bool
}

// Fix runs the fix loop on a pull request, and returns as ceremonies.Run does. One
// that a journal here or on the remote is about continues in that journal.
func Fix(ctx context.Context, repo *gitops.Repository, opts Options) (sprints.State, error) {
	f, err := findForeign(ctx, repo, opts)
	if err != nil {
		return sprints.State{}, err
	}
	known, err := pullrequest.AllJournals(ctx, repo, f.hub.Remote)
	if err != nil {
		return sprints.State{}, err
	}
	for _, state := range slices.Backward(known) {
		if !state.IsReview() && state.Status(false) != sprints.StatusAborted && isAbout(state, f.pr.Number) {
			pull := sprints.PullOptions{Mode: state.Delivery.Mode, Merge: opts.Merge, Once: opts.Once, AllowedHead: f.pr.Head.Commit}
			return ceremonies.Resume(ctx, repo, state.ID, ceremonies.ResumeOptions{Flags: opts.Flags, ReloadConfig: opts.ReloadConfig, Watcher: opts.Watcher, Pull: pull})
		}
	}

	if err := f.prepare(ctx); err != nil {
		return sprints.State{}, err
	}
	delivery, err := sprints.PullOptions{Merge: opts.Merge}.Over(sprints.Delivery{Mode: sprints.SprintPull, Head: f.pr.Head.Name, Target: f.pr.Base.Name, Fork: f.pr.ForkURL})
	switch remote := f.settings.Config.ChecksRemotely(); {
	case err != nil:
		return sprints.State{}, err
	case f.pr.Fork && (f.pr.ForkURL == "" || remote):
		return sprints.State{}, sprints.Refuse("fixes to #%d cannot be pushed to its fork, or checked there: its author has to allow edits by maintainers, and pr.checks to be local", f.pr.Number)
	case remote:
		delivery.Mode = sprints.StoryPulls
	}
	if delivery, err = f.hub.Plan(ctx, delivery, f.head, nil); err != nil {
		return sprints.State{}, err
	}
	params := f.params(sprints.ForFix, fmt.Sprintf("pr-%d", f.pr.Number), f.head, known)
	if params.Upstream, err = f.repo.MergeBase(ctx, f.head, f.pr.Base.Commit); err != nil {
		params.Upstream = f.pr.Base.Commit // A shallow clone may lack the commit that they share.
	}
	return f.drive(ctx, params, sprints.DeliveryChosen{Delivery: delivery}, f.opened(), sprints.PullPushed{Commit: f.head, Head: f.head})
}

func isAbout(state sprints.State, number int) bool {
	_, owns := state.Pulls.Owner(number)
	return owns
}

// Review runs the checks, the proof and the reviewers on a pull request's head, and
// posts one review. It returns as ceremonies.Run does. A head is paid for and reviewed
// once, unless the options ask another proof of it.
func Review(ctx context.Context, repo *gitops.Repository, opts Options) (sprints.State, error) {
	f, err := findForeign(ctx, repo, opts)
	if err == nil {
		err = f.prepare(ctx)
	}
	if err != nil {
		return sprints.State{}, err
	}
	known, err := journal.All(ctx, repo)
	if err != nil {
		return sprints.State{}, err
	}
	for _, state := range slices.Backward(known) {
		if f.isReviewedIn(state) {
			return ceremonies.Resume(ctx, repo, state.ID, ceremonies.ResumeOptions{Flags: opts.Flags, Watcher: opts.Watcher})
		}
	}

	change, err := f.change(ctx)
	if err != nil {
		return sprints.State{}, err
	}
	title, _, _ := strings.Cut(f.text, "\n")
	story, err := change.Story(ctx, repo, backlog.StoryID(fmt.Sprintf("PR-%d", f.pr.Number)), title)
	if err != nil {
		return sprints.State{}, err
	}
	delivery := sprints.DeliveryChosen{Delivery: sprints.Delivery{Mode: sprints.SprintPull, Head: f.pr.Head.Name, Target: f.pr.Base.Name}}
	params := f.params(sprints.ForReview, fmt.Sprintf("pr-%d-review", f.pr.Number), change.Base, known)
	return f.drive(ctx, params, append([]sprints.Fact{delivery, f.opened()}, story...)...)
}

func (f *foreign) isReviewedIn(state sprints.State) bool {
	if !state.IsReview() || !isAbout(state, f.pr.Number) || state.Status(false) == sprints.StatusAborted {
		return false
	}
	story := state.Stories[0]
	return story.Round().Head == f.head && (f.Kind == "" || f.Kind == story.Kind) &&
		(f.AllowTestChanges == nil || slices.Equal(f.AllowTestChanges, story.Design.Changes))
}

// foreign is a pull request that a journal is about to be opened for.
type foreign struct {
	Options
	repo *gitops.Repository
	hub  *pullrequest.Hub
	pr   github.PullRequest
	// These are set by prepare.
	head     gitops.Hash
	settings config.Settings
	text     string
}

func findForeign(ctx context.Context, repo *gitops.Repository, opts Options) (*foreign, error) {
	config, err := settings.Config(ctx, repo)
	if err != nil {
		return nil, err
	}
	hub, err := pullrequest.Connect(ctx, repo, config.PR, opts.Watcher.Note)
	if err != nil {
		return nil, err
	}
	pr, err := pullrequest.NamedPull(ctx, hub, opts.Pull)
	if err == nil && pr.Fork && !opts.AllowFork {
		err = sprints.Refuse("#%d comes from a fork, and its code would run here with your rights: read it, and add --allow-fork", pr.Number)
	}
	return &foreign{Options: opts, repo: repo, hub: hub, pr: pr}, err
}

// prepare fetches the head, and reads the settings. What is detected comes
// from the base, so that a pull request does not choose its own checks.
func (f *foreign) prepare(ctx context.Context) (err error) {
	if f.pr.State != github.StateOpen {
		return sprints.Refuse("%s is %s", f.pr.URL, f.pr.State)
	}
	if err := f.repo.CheckIdentity(ctx); err != nil {
		return err
	}
	if f.head, err = f.hub.Fetch(ctx, f.pr.HeadRef()); err != nil {
		return err
	}
	if f.pr.Base.Commit, err = f.hub.Fetch(ctx, gitops.BranchRef(f.pr.Base.Name)); err != nil {
		return err
	}
	if f.head == "" || f.pr.Base.Commit == "" {
		return fmt.Errorf("the commits of %s are not on the remote %s: try again in a moment", f.pr.URL, f.hub.Remote.Name)
	}
	if f.settings, _, err = settings.Load(ctx, f.repo, f.pr.Base.Commit, f.Flags, f.Watcher.Note); err != nil {
		return err
	}
	if err := settings.RequireTests(f.settings.Config); err != nil {
		return err
	}
	known, err := secrets.Known(ctx, f.repo, f.settings.Config)
	if err != nil {
		return err
	}
	// Anyone can open a pull request, even from a branch of the repository's own.
	trusted, err := f.hub.MaySteer(ctx, f.pr.Author)
	if err != nil {
		return err
	}
	f.text = fmt.Sprintf("#%d, whose description is withheld, as its author has no write access", f.pr.Number)
	if trusted {
		f.text = known.Redact(strings.TrimSpace(fmt.Sprintf("#%d: %s\n\n%s", f.pr.Number, f.pr.Title, f.pr.Body)))
	}
	return nil
}

// params gives the journal the first name of its kind that is free.
func (f *foreign) params(purpose sprints.Purpose, name string, base gitops.Hash, known []sprints.State) sprints.Params {
	id := sprints.ID(name)
	for n := 2; slices.ContainsFunc(known, func(s sprints.State) bool { return s.ID == id }); n++ {
		id = sprints.ID(fmt.Sprintf("%s-%d", name, n))
	}
	return sprints.Params{ID: id, Purpose: purpose, Goal: f.text, Branch: "scrum-" + string(id), Base: base, Settings: f.settings}
}

func (f *foreign) opened() sprints.Fact {
	return sprints.PullOpened{Number: f.pr.Number, URL: f.pr.URL}
}

func (f *foreign) change(ctx context.Context) (c survey.Change, err error) {
	c = survey.Change{Commit: f.head, Kind: f.Kind, Allowed: f.AllowTestChanges}
	if c.Base, err = f.repo.MergeBase(ctx, f.head, f.pr.Base.Commit); err != nil {
		return c, fmt.Errorf("find where #%d leaves %s (a shallow clone needs `git fetch --unshallow`): %w", f.pr.Number, f.pr.Base.Name, err)
	}
	if c.Kind == "" {
		c.Kind, err = survey.KindOf(ctx, f.repo, gitops.Range{From: c.Base, To: c.Commit})
	}
	return c, err
}

// drive creates a journal with its first facts, and drives it. Its base is not
// checked: a red one is a reason to review or to fix a pull request.
func (f *foreign) drive(ctx context.Context, params sprints.Params, first ...sprints.Fact) (sprints.State, error) {
	s, err := session.Create(ctx, f.repo, session.CreateOptions[sprints.State]{
		Params: params, Note: f.Watcher.Note, Observe: f.Watcher.Event,
		First: func(_ job.Runner, params sprints.Params) ([]sprints.Fact, error) {
			return append([]sprints.Fact{sprints.Open(params)}, first...), nil
		},
	})
	if err != nil {
		return sprints.State{}, err
	}
	defer s.Close()
	return ceremonies.Drive(ctx, s, f.hub, sprints.PullOptions{Once: f.Once}, f.Watcher)
}
