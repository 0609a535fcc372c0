package newsprint

import (
	"cmp"
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/history"
	"github.com/scrum-cli/scrum/ceremonies/internal/onboard"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// opening is what a sprint's first facts are made from.
type opening struct {
	repo     *gitops.Repository
	in       Input
	backlog  *backlog.Backlog
	delivery sprints.Delivery
	lookup   *lookup
	detected settings.Detection
	// proposal is set where the checks are an onboarder's.
	proposal *onboard.Proposal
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
		first, err = o.checkBase(ctx, jobs, params)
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
