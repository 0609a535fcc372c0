package newsprint

import (
	"cmp"
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/history"
	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/templates"
)

// opening is what a sprint's first facts are made from.
type opening struct {
	repo     *gitops.Repository
	in       Input
	backlog  *backlog.Backlog
	delivery sprints.Delivery
	lookup   *lookup
	// noted keeps a second attempt from repeating the warnings.
	noted bool
}

func (o *opening) facts(ctx context.Context, jobs job.Runner, params sprints.Params) ([]sprints.Fact, error) {
	if err := tags.RequireFree(ctx, o.repo, params.Config.Tag.Name(params.ID.Label(), 1)); err != nil {
		return nil, err
	}
	var first, rest []sprints.Fact
	if o.delivery.On() {
		o.delivery.Head = params.Branch
		rest = append(rest, sprints.DeliveryChosen{Delivery: o.delivery})
	}
	if o.backlog != nil {
		rest = append(rest, sprints.BacklogAccepted{Backlog: *o.backlog, ByUser: true})
	}
	if o.in.Origin != nil {
		rest = append(rest, o.in.Origin(&params)...)
	}
	params.Trust = cmp.Or(params.Trust, phases.TrustL4)
	// A fork has taken what it wants of its parent's work as stories.
	if params.ForkOf != "" {
		params.Handover = sprints.Handover{}
	}
	if err := o.noteBase(ctx, params); err != nil {
		return nil, err
	}
	err := o.lookup.beside(ctx, params.ID, func(ctx context.Context) (err error) {
		first, err = checkBase(ctx, jobs, params, o.in)
		return err
	})
	return append(first, rest...), err
}

// noteBase warns of the work that the sprint does not build on.
func (o *opening) noteBase(ctx context.Context, params sprints.Params) error {
	if o.noted {
		return nil
	}
	o.noted = true
	if dirty, _ := o.repo.Dirty(ctx); dirty && o.in.Base == "" {
		o.in.Note.Printf("Your uncommitted changes stay as they are, and are not part of the sprint. The settings in .scrum count, committed or not.")
	}
	if err := noteUnmerged(ctx, o.repo, params, o.in); err != nil {
		return err
	}
	return history.NoteWaitingSprints(ctx, o.repo, params.ForkOf, o.in.Note)
}

// checkBase returns the facts that open a sprint, or a stop where the base's checks fail.
func checkBase(ctx context.Context, jobs job.Runner, params sprints.Params, in Input) ([]sprints.Fact, error) {
	if params.Config.ChecksRemotely() {
		return []sprints.Fact{sprints.Open(params)}, nil
	}
	in.Note.Printf("Running the checks on the base, %s.", params.Base.Short())
	check := job.Check{Label: "base", Commit: params.Base, Checks: params.Config.Checks, Retries: params.Config.CheckRetries}
	run, err := setupwait.Check(ctx, setupwait.WithNotes(in.Note), func() (job.CheckResult, error) { return jobs.Check(ctx, check) })
	if err != nil {
		return nil, fmt.Errorf("check the base: %w", err)
	}
	if failure, failed := run.Checks.Failure(); failed && in.FixBase {
		params.BaseFailure = &failure
	} else if failed {
		failure.Log = ""
		detail := fmt.Sprintf("No sprint was opened, and nothing was spent: on a clean checkout of %s, %s", params.Base.Short(), templates.CheckFailure(failure))
		return nil, &sprints.Stop{Cause: sprints.CauseBaseRed, Detail: detail}
	}
	return []sprints.Fact{sprints.Open(params), sprints.Checked{Product: params.BaseProduct, Results: run.Checks}}, nil
}
