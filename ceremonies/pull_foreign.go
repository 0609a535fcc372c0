package ceremonies

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// foreign is a pull request that a journal is about to be opened for.
type foreign struct {
	ForeignOptions
	repo *gitops.Repository
	hub  *pullrequest.Hub
	pr   github.PullRequest
	// These are set by prepare.
	head     gitops.Hash
	settings config.Settings
	text     string
}

func findForeign(ctx context.Context, repo *gitops.Repository, opts ForeignOptions) (*foreign, error) {
	config, err := settings.Config(ctx, repo)
	if err != nil {
		return nil, err
	}
	hub, err := pullrequest.Connect(ctx, repo, config.PR, opts.Watcher.note)
	if err != nil {
		return nil, err
	}
	pr, err := pullrequest.NamedPull(ctx, hub, opts.Pull)
	if err == nil && pr.Fork && !opts.AllowFork {
		err = sprints.Refusal(fmt.Sprintf("#%d comes from a fork, and its code would run here with your rights: read it, and add --allow-fork", pr.Number))
	}
	return &foreign{ForeignOptions: opts, repo: repo, hub: hub, pr: pr}, err
}

// prepare fetches the head, and reads the settings. What is detected comes
// from the base, so that a pull request does not choose its own checks.
func (f *foreign) prepare(ctx context.Context) (err error) {
	if f.pr.State != github.StateOpen {
		return sprints.Refusal(fmt.Sprintf("%s is %s", f.pr.URL, f.pr.State))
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
	if f.settings, err = settings.Settings(ctx, f.repo, f.pr.Base.Commit, f.Flags, f.Watcher.Note); err != nil {
		return err
	}
	known, err := pool.KnownSecrets(ctx, f.repo, f.settings.Config)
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

// charter gives the journal the first name of its kind that is free.
func (f *foreign) charter(purpose sprints.Purpose, name string, base gitops.Hash, known []sprints.State) sprints.Params {
	id := sprints.ID(name)
	for n := 2; slices.ContainsFunc(known, func(s sprints.State) bool { return s.ID == id }); n++ {
		id = sprints.ID(fmt.Sprintf("%s-%d", name, n))
	}
	return sprints.Params{ID: id, Purpose: purpose, Goal: f.text, Branch: "scrum-" + string(id), Base: base, Settings: f.settings}
}

func (f *foreign) opened() sprints.Fact {
	return sprints.PullOpened{Number: f.pr.Number, URL: f.pr.URL}
}

func (f *foreign) spec() backlog.Spec {
	title, _, _ := strings.Cut(f.text, "\n")
	criterion := backlog.Criterion{ID: "AC-1", Text: "The change does what it sets out to do, when the product is run."}
	return backlog.Spec{
		ID: backlog.StoryID(fmt.Sprintf("PR-%d", f.pr.Number)), Title: templates.Line(title), Kind: backlog.Feature,
		Criteria: []backlog.Criterion{criterion}, Text: fmt.Sprintf("The pull request %s\n\n- %s: %s", templates.Line(title), criterion.ID, criterion.Text),
	}
}

func (f *foreign) claim(ctx context.Context) (claim pipeline.Claim, err error) {
	claim.Commit, claim.Verdict = f.head, verdicts.Done
	if claim.Base, err = f.repo.MergeBase(ctx, f.head, f.pr.Base.Commit); err != nil {
		return claim, fmt.Errorf("find where #%d leaves %s (a shallow clone needs `git fetch --unshallow`): %w", f.pr.Number, f.pr.Base.Name, err)
	}
	claim.Product, err = product.Tree(ctx, f.repo, f.head)
	return claim, err
}

func (f *foreign) drive(ctx context.Context, charter sprints.Params, first ...sprints.Fact) (sprints.State, error) {
	d, err := open(ctx, f.repo, charter, RunOptions{Watcher: f.Watcher}, first...)
	if err != nil {
		return sprints.State{}, err
	}
	defer d.Close()
	d.preview = f.Preview
	d.attach(f.hub, PullOptions{Once: f.Once})
	return d.drive(ctx, d.queue.Sync)
}
