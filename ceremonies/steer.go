package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Answer records the user's way on from a stop. An answer that names no story
// is for the only one that waits. It returns the state after it; a driver that
// is running takes it up at once.
func Answer(ctx context.Context, repo *gitops.Repository, id sprints.ID, answer sprints.Answered) (sprints.State, error) {
	if err := refuseOwnJobs(repo, "answer"); err != nil {
		return sprints.State{}, err
	}
	return steer(ctx, repo, id, answer.Text, func(state sprints.State, text string) (_ []sprints.Fact, err error) {
		answer := answer
		answer.Text = text
		if answer.Story == "" && !state.Finished() {
			if answer.Story, err = state.Addressee(); err != nil {
				return nil, err
			}
		}
		return state.Answering(answer)
	})
}

// Pause has a sprint start nothing new. Its running jobs finish.
func Pause(ctx context.Context, repo *gitops.Repository, id sprints.ID, reason string) (sprints.State, error) {
	return steer(ctx, repo, id, reason, func(_ sprints.State, text string) ([]sprints.Fact, error) {
		return []sprints.Fact{sprints.Halted{Stop: sprints.Stop{Cause: sprints.CausePaused, Detail: cmp.Or(text, "The user paused it.")}}}, nil
	})
}

// abortPatience outlasts the time that a driver takes to end its jobs.
const abortPatience = 15 * time.Second

// Abort ends a sprint for good. It returns when its running jobs are ended and
// their work is saved; its branch, refs and worktrees all stay.
func Abort(ctx context.Context, repo *gitops.Repository, id sprints.ID, reason string) (sprints.State, error) {
	state, err := steer(ctx, repo, id, reason, func(_ sprints.State, text string) ([]sprints.Fact, error) {
		return []sprints.Fact{sprints.Aborted{Reason: cmp.Or(text, "The user aborted it.")}}, nil
	})
	if err != nil {
		return state, err
	}
	// Nobody will resume it, so what a dead driver's calls left is collected now.
	// A live driver sees to its own, and then lets go of the lock.
	for deadline := time.Now().Add(abortPatience); ctx.Err() == nil && time.Now().Before(deadline); {
		if err := collect(ctx, repo, id); !errors.Is(err, journal.ErrDriven) {
			return state, err
		}
	}
	return state, nil
}

// decision turns a sprint's state and the user's text into the facts to record.
type decision func(state sprints.State, text string) ([]sprints.Fact, error)

// steer records facts as the user's, with their text made safe to keep.
func steer(ctx context.Context, repo *gitops.Repository, id sprints.ID, text string, decide decision) (sprints.State, error) {
	j, err := journal.Open(ctx, repo, id, sprints.User)
	if err != nil {
		return sprints.State{}, err
	}
	if err := makeSafe(ctx, repo, j.State().Config, &text); err != nil {
		return j.State(), err
	}
	err = j.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) { return decide(state, text) })
	return j.State(), err
}

// steerStopped is steer for what would pull the ground from under a driver.
func steerStopped(ctx context.Context, repo *gitops.Repository, id sprints.ID, text string, decide decision) (sprints.State, error) {
	release, err := journal.Lock(ctx, repo, id)
	if errors.Is(err, journal.ErrDriven) {
		return sprints.State{}, sprints.Refusal(id + " is running: let it reach its next stop, or `scrum pause` it first")
	} else if err != nil {
		return sprints.State{}, err
	}
	defer release()
	return steer(ctx, repo, id, text, decide)
}

func recordAsUser(ctx context.Context, repo *gitops.Repository, id sprints.ID, facts ...sprints.Fact) (sprints.State, error) {
	return steer(ctx, repo, id, "", func(sprints.State, string) ([]sprints.Fact, error) { return facts, nil })
}

// makeSafe refuses texts that are too long, and takes the secrets out of any others.
func makeSafe(ctx context.Context, repo *gitops.Repository, config sprints.Config, texts ...*string) error {
	known, err := knownSecrets(ctx, repo, config)
	if err != nil {
		return err
	}
	size := 0
	for _, text := range texts {
		if size += len(*text); size > sprints.MaxAnswer {
			return fmt.Errorf("the text is over the limit of %d KiB: shorten it", sprints.MaxAnswer>>10)
		}
		*text = known.Redact(strings.TrimSpace(*text))
	}
	return nil
}
