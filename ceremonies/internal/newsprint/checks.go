package newsprint

import (
	"context"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/baseline"
	"github.com/scrum-cli/scrum/ceremonies/internal/onboard"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints"
)

// onboard has an agent propose the checks, where none is set or detected.
func (o *opening) onboard(ctx context.Context, params *sprints.Params) error {
	if params.Config.HasTests() {
		return nil
	}
	o.in.Note.Printf("No way to test this project was detected.")
	proposal, err := onboard.Propose(ctx, o.repo, *params, o.in.Note)
	if err != nil {
		return err
	}
	o.proposal, o.detected = &proposal, settings.UseProject(&params.Config, proposal.Project, o.in.Note)
	return nil
}

// checkBase returns the facts that open a sprint, or a stop where the base's checks fail.
func (o *opening) checkBase(ctx context.Context, jobs job.Runner, params sprints.Params) ([]sprints.Fact, error) {
	if params.Config.ChecksRemotely() {
		return []sprints.Fact{sprints.Open(params)}, nil
	}
	req := baseline.Request{Repo: o.repo, Base: params.Base, Config: params.Config, Detection: o.detected, ToFix: o.in.FixBase, Note: o.in.Note}
	base, err := baseline.Check(ctx, jobs.Check, req)
	if err != nil {
		return nil, err
	}
	failure, red := base.Results.Failure()
	isNew, err := baseline.IsNewProject(ctx, req, base, o.proposal != nil)
	switch {
	case err != nil:
		return nil, err
	case red && (isNew || o.in.FixBase):
		params.BaseFailure, params.NeedsHarness = &failure, isNew
	case o.proposal != nil && !isNew:
		if err := onboard.Accept(ctx, jobs, *o.proposal, req, base); err != nil {
			return nil, err
		}
	case red:
		detail := fmt.Sprintf("No sprint was opened, and nothing was spent: on a clean checkout of %s, %s", params.Base.Short(), baseline.Explain(ctx, req, failure))
		return nil, &sprints.Stop{Cause: sprints.CauseBaseRed, Detail: detail}
	}
	params.Config.Checks, params.KnownFailures, params.Unchecked = base.Checks, base.KnownFailures, baseline.Unchecked(ctx, req, base)
	o.noteChecks(ctx, req, base, params)
	facts := []sprints.Fact{sprints.Open(params)}
	if o.proposal != nil {
		facts = append(facts, o.proposal.Calls...)
	}
	return append(facts, sprints.Checked{Product: params.BaseProduct, Results: base.Results}), nil
}

func (o *opening) noteChecks(ctx context.Context, req baseline.Request, base baseline.Result, params sprints.Params) {
	if params.NeedsHarness {
		o.in.Note.Printf("The project has no tests yet, so its checks fail until the first story sets them up.")
	}
	if len(params.KnownFailures) > 0 {
		o.in.Note.Printf("The checks pass but for %s", baseline.DescribeKnown(ctx, req, base))
	}
	if len(params.Unchecked) > 0 {
		o.in.Note.Printf("Not checked:\n  %s", strings.Join(params.Unchecked, "\n  "))
	}
}
