package steer

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Pause has a sprint start nothing new. Its running jobs finish.
func Pause(ctx context.Context, repo *gitops.Repository, id sprints.ID, reason string) (sprints.State, error) {
	return user.Record(ctx, repo, id, user.Action{
		Texts: []*string{&reason},
		Decide: func(sprints.State) ([]sprints.Fact, error) {
			return []sprints.Fact{sprints.Halted{Stop: sprints.Stop{Cause: sprints.CausePaused, Detail: cmp.Or(reason, "The user paused it.")}}}, nil
		},
	})
}

// abortPatience outlasts the time that a driver takes to end its jobs.
const abortPatience = 15 * time.Second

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
	// A live driver sees to its own, and then lets go of the lock.
	for deadline := time.Now().Add(abortPatience); ctx.Err() == nil && time.Now().Before(deadline); {
		if err := session.Collect(ctx, repo, id); !errors.Is(err, journal.ErrDriven) {
			return state, err
		}
	}
	return state, nil
}
