// Package steer records the user's decisions on a sprint: answers, pauses,
// approvals, changes to the plan and messages to the agents.
//
// Nothing here calls an agent. A running driver acts on a decision at once,
// and a stopped sprint when it is resumed. Most functions return
// the state after the decision, and a sprints.Refusal where the rules forbid it.
package steer

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// RequireUser returns a refusal if this process belongs to a job of the repository
// that holds dir. Recording a decision and taking a sprint's lock make the same
// test, so this is for whatever else a caller does on the user's behalf.
func RequireUser(ctx context.Context, dir string) error {
	if !jobmark.InAnyJob() {
		return nil
	}
	repo, err := gitops.OpenProject(ctx, dir)
	if err != nil {
		// There is no repository to protect, and a caller that needs one says so.
		return nil
	}
	defer repo.Close()
	return jobmark.RequireUser(repo)
}

// Pause has a sprint start nothing new. Its running jobs finish.
func Pause(ctx context.Context, repo *gitops.Repository, id sprints.ID, reason string) (sprints.State, error) {
	return user.Record(ctx, repo, id, user.Action{
		Texts: []*string{&reason},
		Decide: func(sprints.State) ([]sprints.Fact, error) {
			return []sprints.Fact{sprints.Halted{Stop: sprints.Stop{Cause: sprints.CausePaused, Detail: cmp.Or(reason, "The user paused it.")}}}, nil
		},
	})
}

// abortTimeout is longer than the time that a driver takes to end its jobs.
const abortTimeout = 15 * time.Second

// Abort ends a sprint for good. It returns when its running jobs are ended and
// their work is saved; its branch, refs and worktrees all stay.
func Abort(ctx context.Context, repo *gitops.Repository, id sprints.ID, reason string) (sprints.State, error) {
	state, err := user.Record(ctx, repo, id, user.Action{
		Texts: []*string{&reason},
		Decide: func(sprints.State) ([]sprints.Fact, error) {
			return []sprints.Fact{sprints.Aborted{Reason: cmp.Or(reason, "The user aborted it.")}}, nil
		},
	})
	if err != nil {
		return state, err
	}
	// Nobody will resume it, so what a dead driver's calls left is collected now.
	// A live driver collects its own, and then releases the lock.
	for deadline := time.Now().Add(abortTimeout); ctx.Err() == nil && time.Now().Before(deadline); {
		if err := session.Collect(ctx, repo, id); !errors.Is(err, journal.ErrDriven) {
			return state, err
		}
	}
	return state, nil
}

// Approve lets a sprint cross the one boundary that it waits at. It only records.
func Approve(ctx context.Context, repo *gitops.Repository, id sprints.ID, reason string) (sprints.State, error) {
	return user.Record(ctx, repo, id, user.Action{
		Texts:     []*string{&reason},
		Exclusive: true,
		Decide: func(state sprints.State) ([]sprints.Fact, error) {
			next := state.NextPhase()
			switch {
			case state.Finished():
			case next == state.Phase:
				return nil, sprints.Refuse("nothing in %s waits for approval: it has work left in %s, which `scrum resume` does", id, state.Phase)
			case !state.Trust.NeedsApproval(next) && sprints.MayMove(state, next) == nil:
				return nil, sprints.Refuse("nothing in %s waits for approval: at trust %s, `scrum resume` moves it to %s", id, state.Trust, next)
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
	return append(sprints.ComputedGateFacts(state, moved.To), moved)
}

// Dispatch releases the lanes that are ready, and returns them. A driver does
// that by itself, so for a running sprint there are usually none.
func Dispatch(ctx context.Context, repo *gitops.Repository, id sprints.ID) (state sprints.State, released []backlog.StoryID, err error) {
	driven := journal.Driven(repo, id)
	state, err = user.Record(ctx, repo, id, user.Action{Decide: func(state sprints.State) (facts []sprints.Fact, err error) {
		released = nil
		if state.Stops.Halt() != nil && !state.Finished() {
			return nil, sprints.Refuse("%s is paused (%s), and releases no lane: see `scrum status` for the next steps", id, state.Stops.Halt().Cause)
		}
		if next := state.NextPhase(); !driven && (next == phases.Do || next == phases.Iterate) && next != state.Phase {
			facts = move(state, sprints.PhaseMoved{To: next})
		}
		if state, err = state.After(append(facts, sprints.StoriesReleased{})...); err != nil {
			return nil, err
		}
		if released = state.Releasable(); len(released) == 0 {
			return nil, nil
		}
		if state.Phase != phases.Do && state.Phase != phases.Iterate {
			return nil, sprints.Refuse("%s is in the phase %s, and releases no lane before do: see `scrum status` for what is left", id, state.Phase)
		}
		return append(facts, sprints.StoriesReleased{Stories: released}), nil
	}})
	return state, released, err
}

// TrustScore computes the score from the repository's finished sprints.
func TrustScore(ctx context.Context, repo *gitops.Repository) (stats.TrustScore, error) {
	states, err := journal.All(ctx, repo)
	return stats.ScoreTrust(states), err
}

// SetTrust changes a sprint's trust level from its next boundary on, also while it runs.
// Force allows lowering it by several levels where the trust score does not.
func SetTrust(ctx context.Context, repo *gitops.Repository, id sprints.ID, to phases.Trust, reason string, force bool) (sprints.State, error) {
	score, err := TrustScore(ctx, repo)
	if err != nil {
		return sprints.State{}, err
	}
	return user.Record(ctx, repo, id, user.Action{
		Texts: []*string{&reason},
		Decide: func(state sprints.State) ([]sprints.Fact, error) {
			return []sprints.Fact{sprints.TrustChanged{From: state.Trust, To: to, Reason: reason, Score: score.Score, Forced: force}}, nil
		},
	})
}
