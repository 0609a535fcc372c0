package ceremonies

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/local"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Send records a message from the user, also while the sprint is paused. A reply
// to a stop is its answer. Created is false where the key had sent it before.
func Send(ctx context.Context, repo *gitops.Repository, id sprints.ID, letter sprints.Letter) (state sprints.State, sent sprints.Message, created bool, err error) {
	if err := refuseOwnJobs(repo, "speak as the user"); err != nil {
		return state, sent, false, err
	}
	if fault := letter.Fault(); fault != "" {
		return state, sent, false, errors.New(fault)
	}
	var message sprints.MessageID
	state, err = steer(ctx, repo, id, letter.Body, func(state sprints.State, body string) (facts []sprints.Fact, err error) {
		letter := letter
		letter.Body = body
		if facts, message, err = state.Sending(sprints.TheUser, letter); message == 0 {
			message = sprints.MessageID(len(state.Messages) + 1)
		}
		created = len(facts) > 0
		return facts, err
	})
	if err != nil {
		return state, sent, false, err
	}
	sent, err = state.Message(message)
	return state, sent, created, err
}

// Outbox holds the messages of an agent's call, which are sent when the call ends.
type Outbox string

// FindOutbox returns that of the call which this process is part of, or "". An
// agent that runs scrum in another repository, as a test of it may, is the user there.
func FindOutbox(ctx context.Context, dir string) Outbox {
	outbox := Outbox(os.Getenv(local.OutboxVariable))
	if outbox == "" {
		return ""
	}
	repo, err := gitops.Open(ctx, dir)
	if err != nil {
		return outbox
	}
	defer repo.Close()
	if !slices.Contains(os.Environ(), local.JobMark(repo)) {
		return ""
	}
	return outbox
}

// Post puts a message in the outbox. Created is false where its key is there already.
func (o Outbox) Post(letter sprints.Letter) (created bool, err error) {
	if fault := letter.Fault(); fault != "" {
		return false, errors.New(fault)
	}
	posted, _ := local.ReadOutbox(string(o))
	switch i := slices.IndexFunc(posted, func(l sprints.Letter) bool { return l.Key != "" && l.Key == letter.Key }); {
	case i >= 0 && posted[i] == letter:
		return false, nil
	case i >= 0:
		return false, sprints.Refusal("that key sent a message which differs from this one: use a new key")
	case len(posted) >= sprints.MaxOutbox:
		return false, sprints.Refusal("this call has sent all the messages that it may: say the rest in your report")
	}
	return true, local.Post(string(o), letter)
}

// Accept marks a message to the user as taken up. It answers nothing.
func Accept(ctx context.Context, repo *gitops.Repository, id sprints.ID, message sprints.MessageID) (sprints.State, error) {
	if err := refuseOwnJobs(repo, "take up the user's messages"); err != nil {
		return sprints.State{}, err
	}
	return recordAsUser(ctx, repo, id, sprints.Acknowledged{Message: message})
}

// Decline refuses what a message asks of the user. A lane that waits on it goes on, and is told the reason.
func Decline(ctx context.Context, repo *gitops.Repository, id sprints.ID, message sprints.MessageID, reason string) (sprints.State, error) {
	if err := refuseOwnJobs(repo, "take up the user's messages"); err != nil {
		return sprints.State{}, err
	}
	return steer(ctx, repo, id, reason, func(state sprints.State, reason string) ([]sprints.Fact, error) {
		return state.Declining(message, reason)
	})
}
