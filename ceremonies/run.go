package ceremonies

import (
	"context"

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
	// FixBase accepts a base whose checks fail, and makes mending it the first story.
	FixBase bool
	// PlanOnly stops after planning, with the sprint prepared.
	PlanOnly bool
	// Flags override the configuration's settings.
	Flags   config.Flags
	Watcher Watcher

	// Issue is the number or URL of a GitHub issue that the sprint is for. It
	// gives the goal, where there is none.
	Issue string
	Pull  PullOptions

	// ID names the sprint. Without one, it is numbered.
	ID sprints.ID
	// Name, Context and Features are as in sprints.Charter.
	Name, Context string
	Features      []string
	// Spec is the path of a document that is to govern the sprint.
	Spec string
	// Trust overrides the configuration's, where it is not empty.
	Trust phases.Trust

	// origin sets what a sprint takes from its init, its fork or its master
	// plan. It returns the facts that follow the backlog.
	origin func(*sprints.Params) []sprints.Fact
}

// Run opens a sprint and drives it. The error is nil when it closed, or was
// planned for PlanOnly; a *sprints.Stop when it needs the user; and a
// sprints.Refusal when the rules do not let it start. Cancelling ctx ends the
// running jobs and saves their work. The state has no ID if no sprint was
// opened, and then nothing is left behind.
func Run(ctx context.Context, repo *gitops.Repository, opts RunOptions) (sprints.State, error) {
	return withNew(ctx, repo, opts, func(d *driver) (sprints.State, error) { return d.drive(ctx, d.queue.Sync) })
}
