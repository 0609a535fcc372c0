package ceremonies

import (
	"cmp"
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Approve lets a sprint cross the one boundary that it waits at. It only records.
func Approve(ctx context.Context, repo *gitops.Repository, id sprints.ID, reason string) (sprints.State, error) {
	if err := refuseOwnJobs(repo, "approve"); err != nil {
		return sprints.State{}, err
	}
	return steerStopped(ctx, repo, id, reason, func(state sprints.State, reason string) ([]sprints.Fact, error) {
		next := state.Next()
		switch {
		case state.Finished():
		case next == state.Phase:
			return nil, sprints.Refusal(fmt.Sprintf("nothing in %s waits for approval: it has work left in %s, which `scrum resume` does", id, state.Phase))
		case !state.Trust.NeedsApproval(next) && state.MayMove(next) == nil:
			return nil, sprints.Refusal(fmt.Sprintf("nothing in %s waits for approval: at trust %s, `scrum resume` moves it to %s", id, state.Trust, next))
		}
		return move(state, sprints.Moved{To: next, Approved: true, Reason: reason}), nil
	})
}

// Move takes a sprint to another phase, if its work, its gates and its trust allow that. It only records.
func Move(ctx context.Context, repo *gitops.Repository, id sprints.ID, to sprints.Phase, approve bool, reason string) (sprints.State, error) {
	if approve {
		if err := refuseOwnJobs(repo, "approve"); err != nil {
			return sprints.State{}, err
		}
	}
	return steerStopped(ctx, repo, id, reason, func(state sprints.State, reason string) ([]sprints.Fact, error) {
		return move(state, sprints.Moved{To: to, Approved: approve && state.Trust.NeedsApproval(to), Reason: reason}), nil
	})
}

func move(state sprints.State, moved sprints.Moved) []sprints.Fact {
	moved.From = state.Phase
	return append(state.Tallied(moved.To), moved)
}

// Iterate mends and measures a sprint until its match is full, or the iterations
// are used up. It returns as Run does, with no error once the match lets the sprint go on to qa.
func Iterate(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts ResumeOptions) (sprints.State, error) {
	const reason = "The user ran scrum iterate."
	if err := refuseOwnJobs(repo, "approve"); err != nil {
		return sprints.State{}, err
	}
	state, err := steerStopped(ctx, repo, id, "", func(state sprints.State, _ string) ([]sprints.Fact, error) {
		facts := []sprints.Fact{sprints.Iterating{}}
		if state.Phase == sprints.PhaseQA && len(state.Running) == 0 {
			facts = append(facts, sprints.Moved{From: state.Phase, To: sprints.PhaseIterate, Approved: state.Trust.NeedsApproval(sprints.PhaseIterate), Reason: reason})
		}
		return facts, nil
	})
	if err != nil {
		return state, err
	}
	opts.course = course{approved: []sprints.Phase{sprints.PhaseIterate}, reason: reason, before: sprints.PhaseQA}
	return Resume(ctx, repo, id, opts)
}

// Archive ends a sprint. One that has passed its audit is driven to its close
// tag, through the gates that are left, and returns as Run does. Any other is aborted.
func Archive(ctx context.Context, repo *gitops.Repository, id sprints.ID, reason string, opts ResumeOptions) (sprints.State, error) {
	if err := refuseOwnJobs(repo, "approve"); err != nil {
		return sprints.State{}, err
	}
	standup, err := Status(ctx, repo, id)
	if err != nil {
		return standup.State, err
	}
	if !standup.Audited() {
		return Abort(ctx, repo, id, cmp.Or(reason, "The user archived it before its audit had passed."))
	}
	reason = cmp.Or(reason, "The user ran scrum archive.")
	if err := makeSafe(ctx, repo, standup.Config, &reason); err != nil {
		return standup.State, err
	}
	opts.course = course{approved: []sprints.Phase{sprints.PhaseReport, sprints.PhaseArchived}, reason: reason}
	return Resume(ctx, repo, id, opts)
}
