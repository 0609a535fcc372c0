package ceremonies

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/newsprint"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// RunOptions describe a new sprint.
type RunOptions struct {
	// Goal may be empty if there is a Backlog.
	Goal string
	// Backlog is a Markdown backlog, which takes the product owner's place.
	Backlog []byte
	// Base is the revision to start from, and HEAD if empty.
	Base string
	// FixBase accepts a base whose checks fail, and makes fixing it the first story.
	FixBase bool
	// Dismiss has the ids of carried work that is no longer to be listed.
	Dismiss []string
	// PlanOnly stops after planning, with the sprint prepared.
	PlanOnly bool
	// Flags override the configuration's settings.
	Flags   config.Flags
	Watcher Watcher

	// Issue is the number or URL of a GitHub issue that the sprint is for. It
	// gives the goal, where there is none.
	Issue string
	Pull  sprints.PullOptions

	// ID names the sprint. Without one, it is numbered.
	ID sprints.ID
	// Name, Context and Features are as in sprints.Params.
	Name, Context string
	Features      []string
	// Spec is the path of a document that is to govern the sprint.
	Spec string
	// Trust overrides the configuration's, where it is not empty.
	Trust phases.Trust

	// CreateOnly leaves the sprint prepared as soon as it exists, and calls no agent.
	CreateOnly bool
	// Origin, if set, fills in what a sprint takes from its init, its fork or its
	// master plan. It returns the facts that follow the backlog.
	Origin func(*sprints.Params) []sprints.Fact
}

func (o RunOptions) input() newsprint.Input {
	return newsprint.Input{
		ID: o.ID, Goal: o.Goal, Name: o.Name, Context: o.Context, Features: o.Features, Backlog: o.Backlog,
		Base: o.Base, Spec: o.Spec, Issue: o.Issue, FixBase: o.FixBase, Flags: o.Flags, Trust: o.Trust,
		Pull: o.Pull, Origin: o.Origin, Note: o.Watcher.Note, Observe: o.Watcher.Event,
		Dismiss: o.Dismiss, AskBase: o.Watcher.Base,
	}
}

// Run opens a sprint and drives it. The error is nil when it closed, or was
// planned for PlanOnly; a *sprints.Stop when it needs the user; and a
// sprints.Refusal when the rules do not let it start. Cancelling ctx ends the
// running jobs and saves their work. The state has no ID if no sprint was
// opened, and then nothing is left behind.
func Run(ctx context.Context, repo *gitops.Repository, opts RunOptions) (sprints.State, error) {
	s, hub, err := newsprint.Create(ctx, repo, opts.input())
	if err != nil {
		return sprints.State{}, err
	}
	defer s.Close()
	d := newDriver(s, hub, opts.Pull, opts.Watcher)
	if opts.CreateOnly {
		if err = d.queue.Sync(ctx); err == nil {
			err = s.Journal.Record(ctx, sprints.Prepared{})
		}
		return s.Journal.State(), err
	}
	d.target.PlanOnly = opts.PlanOnly
	d.newBacklog = opts.Backlog != nil
	return d.drive(ctx, d.queue.Sync)
}

// Drive is Run for the packages below this one that create a session of their
// own, which they also close. The hub is nil if the work does not go to GitHub.
func Drive(ctx context.Context, s *session.Sprint, hub *pullrequest.Hub, pull sprints.PullOptions, watcher Watcher) (sprints.State, error) {
	d := newDriver(s, hub, pull, watcher)
	return d.drive(ctx, d.queue.Sync)
}

// Watcher is told how a sprint goes. Any field may be nil.
type Watcher struct {
	// Event gets each event in order, with the state after it, once it is durable.
	Event func(sprints.Event, sprints.State)
	// Note gets what happens outside the journal, such as the checks on the base.
	Note func(string)
	// Base is asked whether to start on top of a closed sprint that the checkout lacks,
	// before anything is run or spent. It is not asked if a base was given.
	Base func(ctx context.Context, unmerged sprints.ID, goal string) (onTop bool)
	// Backlog is called once, when the backlog is known and before money is
	// spent on its stories. It returns the budget in dollars to go on with, or 0 to stop.
	Backlog func(context.Context, sprints.State) (budgetUSD float64)
	// Preview gets the review of a pull request instead of GitHub. The journal
	// stays open, so posting it afterwards costs nothing.
	Preview func(string)
}
