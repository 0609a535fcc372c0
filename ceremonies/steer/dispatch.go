package steer

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// Dispatch releases the lanes that are ready, and returns them. A driver does
// that by itself, so for a running sprint there are usually none.
func Dispatch(ctx context.Context, repo *gitops.Repository, id sprints.ID) (state sprints.State, released []backlog.StoryID, err error) {
	driven := journal.Driven(repo, id)
	state, err = user.Record(ctx, repo, id, user.Action{Decide: func(state sprints.State) (facts []sprints.Fact, err error) {
		released = nil
		if state.Halt != nil && !state.Finished() {
			return nil, sprints.Refusal(fmt.Sprintf("%s is paused (%s), and releases no lane: see `scrum status` for the way on", id, state.Halt.Cause))
		}
		if next := state.Next(); !driven && (next == phases.Do || next == phases.Iterate) && next != state.Phase {
			facts = move(state, sprints.PhaseMoved{To: next})
		}
		if state, err = state.After(append(facts, sprints.StoriesReleased{})...); err != nil {
			return nil, err
		}
		if released = state.Releasable(); len(released) == 0 {
			return nil, nil
		}
		if state.Phase != phases.Do && state.Phase != phases.Iterate {
			return nil, sprints.Refusal(fmt.Sprintf("%s is in the phase %s, and releases no lane before do: see `scrum status` for what is left", id, state.Phase))
		}
		return append(facts, sprints.StoriesReleased{Stories: released}), nil
	}})
	return state, released, err
}
