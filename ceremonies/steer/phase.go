package steer

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// Approve lets a sprint cross the one boundary that it waits at. It only records.
func Approve(ctx context.Context, repo *gitops.Repository, id sprints.ID, reason string) (sprints.State, error) {
	return user.Record(ctx, repo, id, user.Action{
		Texts:     []*string{&reason},
		Exclusive: true,
		Decide: func(state sprints.State) ([]sprints.Fact, error) {
			next := state.Next()
			switch {
			case state.Finished():
			case next == state.Phase:
				return nil, sprints.Refusal(fmt.Sprintf("nothing in %s waits for approval: it has work left in %s, which `scrum resume` does", id, state.Phase))
			case !state.Trust.NeedsApproval(next) && state.MayMove(next) == nil:
				return nil, sprints.Refusal(fmt.Sprintf("nothing in %s waits for approval: at trust %s, `scrum resume` moves it to %s", id, state.Trust, next))
			}
			return move(state, sprints.PhaseMoved{To: next, Approved: true, Reason: reason}), nil
		},
	})
}

// Move takes a sprint to another phase, if its work, its gates and its trust allow that. It only records.
func Move(ctx context.Context, repo *gitops.Repository, id sprints.ID, to phases.Phase, approve bool, reason string) (sprints.State, error) {
	return user.Record(ctx, repo, id, user.Action{
		Texts:     []*string{&reason},
		Exclusive: true,
		Decide: func(state sprints.State) ([]sprints.Fact, error) {
			return move(state, sprints.PhaseMoved{To: to, Approved: approve && state.Trust.NeedsApproval(to), Reason: reason}), nil
		},
	})
}

func move(state sprints.State, moved sprints.PhaseMoved) []sprints.Fact {
	moved.From = state.Phase
	return append(state.Tallied(moved.To), moved)
}
