package ceremonies

import (
	"context"
	"errors"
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

// InAgentCall reports whether this process works for an agent of the repository's sprints, and so has an outbox.
func InAgentCall(repo *gitops.Repository) bool { return local.Outbox(repo) != "" }

// Post puts a message in the outbox of the agent call that this process is part
// of, which is sent when the call ends. Created is false where its key is there already.
func Post(repo *gitops.Repository, letter sprints.Letter) (created bool, err error) {
	if fault := letter.Fault(); fault != "" {
		return false, errors.New(fault)
	}
	outbox := local.Outbox(repo)
	posted, _ := local.ReadOutbox(outbox)
	switch i := slices.IndexFunc(posted, func(l sprints.Letter) bool { return l.Key != "" && l.Key == letter.Key }); {
	case i >= 0 && posted[i] == letter:
		return false, nil
	case i >= 0:
		return false, sprints.Refusal("that key sent a message which differs from this one: use a new key")
	case len(posted) >= sprints.MaxOutbox:
		return false, sprints.Refusal("this call has sent all the messages that it may: say the rest in your report")
	}
	return true, local.Post(outbox, letter)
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
