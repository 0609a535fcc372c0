// Package user records the user's decisions in a sprint's journal, which
// refuses them from the repository's own jobs.
package user

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Decision turns a sprint's state and the user's text into the facts to record.
type Decision func(state sprints.State, text string) ([]sprints.Fact, error)

// Decide records facts as the user's, with their text made safe to keep.
func Decide(ctx context.Context, repo *gitops.Repository, id sprints.ID, text string, decide Decision) (sprints.State, error) {
	j, err := journal.Open(ctx, repo, id, sprints.User)
	if err != nil {
		return sprints.State{}, err
	}
	if err := MakeSafe(ctx, repo, j.State().Config, &text); err != nil {
		return j.State(), err
	}
	err = j.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) { return decide(state, text) })
	return j.State(), err
}

// DecideStopped is Decide for what would pull the ground from under a driver.
func DecideStopped(ctx context.Context, repo *gitops.Repository, id sprints.ID, text string, decide Decision) (sprints.State, error) {
	release, err := journal.Lock(ctx, repo, id)
	if errors.Is(err, journal.ErrDriven) {
		return sprints.State{}, sprints.Refusal(id + " is running: let it reach its next stop, or `scrum pause` it first")
	} else if err != nil {
		return sprints.State{}, err
	}
	defer release()
	return Decide(ctx, repo, id, text, decide)
}

// MakeSafe refuses texts that are too long, and takes the secrets out of any others.
func MakeSafe(ctx context.Context, repo *gitops.Repository, config config.Config, texts ...*string) error {
	known, err := pool.KnownSecrets(ctx, repo, config)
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
