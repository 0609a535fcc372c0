// Package advance drives a sprint up to a phase, with the approvals that the
// user's command implies.
package advance

import (
	"cmp"
	"context"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// Iterate fixes and measures a sprint until its match is full, or the iterations
// are used up. It returns as ceremonies.Run does, with no error once the match lets the sprint go on to qa.
func Iterate(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts ceremonies.ResumeOptions) (sprints.State, error) {
	const reason = "The user ran scrum iterate."
	state, err := user.Record(ctx, repo, id, user.Action{Exclusive: true, Decide: func(state sprints.State) ([]sprints.Fact, error) {
		facts := []sprints.Fact{sprints.IterationAsked{}}
		if state.Phase == phases.QA && len(state.Calls.Running) == 0 {
			facts = append(facts, sprints.PhaseMoved{From: state.Phase, To: phases.Iterate, Approved: state.Trust.NeedsApproval(phases.Iterate), Reason: reason})
		}
		return facts, nil
	}})
	if err != nil {
		return state, err
	}
	opts.Target = sprints.Target{Approved: []phases.Phase{phases.Iterate}, Reason: reason, Before: phases.QA}
	return ceremonies.Resume(ctx, repo, id, opts)
}

// Archive ends a sprint. One that has passed its audit is driven to its close
// tag, through the gates that are left, and returns as ceremonies.Run does. Any other is aborted.
func Archive(ctx context.Context, repo *gitops.Repository, id sprints.ID, reason string, opts ceremonies.ResumeOptions) (sprints.State, error) {
	// The approvals are recorded by the driver, each at its boundary, with the reason as it is redacted here.
	state, err := user.Record(ctx, repo, id, user.Action{
		Texts:  []*string{&reason},
		Decide: func(sprints.State) ([]sprints.Fact, error) { return nil, nil },
	})
	if err != nil {
		return state, err
	}
	if !state.Audited() {
		return steer.Abort(ctx, repo, id, cmp.Or(reason, "The user archived it before its audit had passed."))
	}
	reason = cmp.Or(reason, "The user ran scrum archive.")
	opts.Target = sprints.Target{Approved: []phases.Phase{phases.Report, phases.Archived}, Reason: reason}
	return ceremonies.Resume(ctx, repo, id, opts)
}
