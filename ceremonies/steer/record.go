package steer

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// restructure records one of the user's changes to the plan, and has plan.md follow.
func restructure(ctx context.Context, repo *gitops.Repository, id sprints.ID, reason string, decide func(sprints.State, string) (sprints.Fact, error)) (sprints.State, error) {
	state, err := user.Decide(ctx, repo, id, reason, func(state sprints.State, reason string) ([]sprints.Fact, error) {
		fact, err := decide(state, reason)
		switch {
		case fact == nil || err != nil:
			return nil, err
		case journal.Driven(repo, id):
			return []sprints.Fact{fact}, nil
		default:
			return state.Undriven(fact), nil
		}
	})
	if err == nil && state.PlanLags() && !journal.Driven(repo, id) {
		// The change stands whatever comes of this: the next driver writes the plan too.
		_ = updatePlan(ctx, repo, id)
	}
	return state, err
}

func updatePlan(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	s, err := session.Open(ctx, repo, id, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.Start(ctx); err != nil {
		return err
	}
	queue := mergequeue.Queue{Sprint: s}
	return queue.UpdatePlan(ctx)
}

func recordAsUser(ctx context.Context, repo *gitops.Repository, id sprints.ID, facts ...sprints.Fact) (sprints.State, error) {
	return user.Decide(ctx, repo, id, "", func(sprints.State, string) ([]sprints.Fact, error) { return facts, nil })
}
