// Package user is the one path by which a user's action reaches a sprint's
// journal: refuse a job, redact, validate, record.
package user

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Action is something that the user does to a sprint.
type Action struct {
	// Texts point to what the user wrote. They are trimmed and redacted before Decide is called.
	Texts []*string
	// Stories point to ids that the user typed. They get the sprint's own case before Decide is called.
	Stories []*backlog.StoryID
	// Exclusive refuses the action while a driver runs.
	Exclusive bool
	// Decide returns the facts to record. The journal validates them.
	Decide func(sprints.State) ([]sprints.Fact, error)
}

// Record records an action, and returns the state after it. The error is a
// sprints.Refusal where the rules forbid it, or where this process is one of the repository's jobs.
func Record(ctx context.Context, repo *gitops.Repository, id sprints.ID, action Action) (_ sprints.State, err error) {
	if err := jobmark.RequireUser(repo); err != nil {
		return sprints.State{}, err
	}
	var j *journal.Journal
	if action.Exclusive {
		s, err := session.Open(ctx, repo, id, nil)
		if errors.Is(err, journal.ErrDriven) {
			return sprints.State{}, sprints.Refusal(id + " is running: let it reach its next stop, or `scrum pause` it first")
		} else if err != nil {
			return sprints.State{}, err
		}
		defer s.Close()
		j = s.Journal
	} else if j, err = journal.Open(ctx, repo, id); err != nil {
		return sprints.State{}, err
	}
	if err := redact(ctx, repo, j.State().Config, action.Texts); err != nil {
		return j.State(), err
	}
	err = j.DecideAs(ctx, sprints.User, func(state sprints.State) ([]sprints.Fact, error) {
		for _, story := range action.Stories {
			*story = sprints.CanonicalID(state, *story)
		}
		return action.Decide(state)
	})
	return j.State(), err
}

// redact refuses texts that are too long together, and takes the secrets out of any others.
func redact(ctx context.Context, repo *gitops.Repository, cfg config.Config, texts []*string) error {
	if len(texts) == 0 {
		return nil
	}
	known, err := secrets.Known(ctx, repo, cfg)
	if err != nil {
		return err
	}
	size := 0
	for _, text := range texts {
		size += len(*text)
		if size > sprints.MaxAnswer {
			return fmt.Errorf("the text is over the limit of %d KiB: shorten it", sprints.MaxAnswer>>10)
		}
		*text = known.Redact(strings.TrimSpace(*text))
	}
	return nil
}
