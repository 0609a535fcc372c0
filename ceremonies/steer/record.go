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

// changePlan completes an action with the change to the plan that it makes, if any,
// records it, and has plan.md follow.
func changePlan(ctx context.Context, repo *gitops.Repository, id sprints.ID, action user.Action, change func(sprints.State) (sprints.Fact, error)) (sprints.State, error) {
	action.Decide = func(state sprints.State) ([]sprints.Fact, error) {
		fact, err := change(state)
		switch {
		case fact == nil || err != nil:
			return nil, err
		case journal.Driven(repo, id):
			return []sprints.Fact{fact}, nil
		default:
			return state.Undriven(fact), nil
		}
	}
	state, err := user.Record(ctx, repo, id, action)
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

// just is an action that holds no text and depends on no state.
func just(fact sprints.Fact) user.Action {
	return user.Action{Decide: func(sprints.State) ([]sprints.Fact, error) { return []sprints.Fact{fact}, nil }}
}

func pointersTo[T any](values []T) []*T {
	pointers := make([]*T, len(values))
	for i := range values {
		pointers[i] = &values[i]
	}
	return pointers
}
