package steer

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/messages"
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

// Outbox holds the messages of an agent's call, which are sent when the call ends.
type Outbox string

// FindOutbox returns that of the call which this process is part of, or "". An
// agent that runs scrum in another repository, as a test of it may, is the user there.
func FindOutbox(ctx context.Context, dir string) Outbox {
	outbox := Outbox(os.Getenv(pool.OutboxVariable))
	if outbox == "" {
		return ""
	}
	repo, err := gitops.OpenProject(ctx, dir)
	if err != nil {
		return outbox
	}
	defer repo.Close()
	if !slices.Contains(os.Environ(), jobmark.Local(repo)) {
		return ""
	}
	return outbox
}

// Post puts a message in the outbox. Created is false where its key is there already.
func (o Outbox) Post(letter messages.Draft) (created bool, err error) {
	if fault := letter.Fault(); fault != "" {
		return false, errors.New(fault)
	}
	posted, _ := pool.ReadOutbox(string(o))
	switch i := slices.IndexFunc(posted, func(l messages.Draft) bool { return l.Key != "" && l.Key == letter.Key }); {
	case i >= 0 && posted[i] == letter:
		return false, nil
	case i >= 0:
		return false, sprints.Refusal("that key sent a message which differs from this one: use a new key")
	case len(posted) >= messages.MaxOutbox:
		return false, sprints.Refusal("this call has sent all the messages that it may: say the rest in your report")
	}
	return true, pool.Post(string(o), letter)
}
