package steer

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/messages"
)

// Send records a message from the user, also while the sprint is paused. A reply
// to a stop is its answer. Created is false where the key had sent it before.
func Send(ctx context.Context, repo *gitops.Repository, id sprints.ID, draft messages.Draft) (state sprints.State, sent sprints.Message, created bool, err error) {
	if fault := draft.Fault(); fault != "" {
		return state, sent, false, errors.New(fault)
	}
	var message messages.ID
	state, err = user.Record(ctx, repo, id, user.Action{
		Texts:   []*string{&draft.Body},
		Stories: []*backlog.StoryID{&draft.Story},
		Decide: func(state sprints.State) (facts []sprints.Fact, err error) {
			if facts, message, err = sprints.SendFacts(state, messages.TheUser, sprints.ToOnlyImplementer(state, draft)); message == 0 {
				message = messages.ID(len(state.Messages) + 1)
			}
			if err != nil {
				return nil, err
			}
			created = len(facts) > 0
			return withUsersWork(ctx, repo, state, facts)
		},
	})
	if err != nil {
		return state, sent, false, err
	}
	sent, err = state.Message(message)
	return state, sent, created, err
}

// Accept marks a message to the user as handled. It answers nothing.
func Accept(ctx context.Context, repo *gitops.Repository, id sprints.ID, message messages.ID) (sprints.State, error) {
	return user.Record(ctx, repo, id, factAction(sprints.MessageHandled{Message: message}))
}

// Decline refuses what a message asks of the user. A lane that waits on it goes on, and is told the reason.
func Decline(ctx context.Context, repo *gitops.Repository, id sprints.ID, message messages.ID, reason string) (sprints.State, error) {
	return user.Record(ctx, repo, id, user.Action{
		Texts: []*string{&reason},
		Decide: func(state sprints.State) ([]sprints.Fact, error) {
			return sprints.DeclineFacts(state, message, reason)
		},
	})
}

// Answer records the user's answer to a stop. An answer that names no story
// is for the only one that waits, and one without a choice is its text alone.
func Answer(ctx context.Context, repo *gitops.Repository, id sprints.ID, answer sprints.Answered) (sprints.State, error) {
	answer.Choice = cmp.Or(answer.Choice, sprints.Explain)
	return user.Record(ctx, repo, id, user.Action{
		Texts:   []*string{&answer.Text},
		Stories: []*backlog.StoryID{&answer.Story},
		Decide: func(state sprints.State) (_ []sprints.Fact, err error) {
			answer := answer
			if answer.Story == "" && !state.Finished() {
				if answer.Story, err = sprints.Addressee(state); err != nil {
					return nil, err
				}
			}
			facts, err := sprints.AnswerFacts(state, answer)
			if err != nil {
				return nil, err
			}
			return withUsersWork(ctx, repo, state, facts)
		},
	})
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
func (o Outbox) Post(draft messages.Draft) (created bool, err error) {
	if fault := draft.Fault(); fault != "" {
		return false, errors.New(fault)
	}
	posted, _ := pool.ReadOutbox(string(o))
	switch i := slices.IndexFunc(posted, func(d messages.Draft) bool { return d.Key != "" && d.Key == draft.Key }); {
	case i >= 0 && posted[i] == draft:
		return false, nil
	case i >= 0:
		return false, sprints.Refusal("that key sent a message which differs from this one: use a new key")
	case len(posted) >= messages.MaxOutbox:
		return false, sprints.Refusal("this call has sent all the messages that it may: say the rest in your report")
	}
	return true, pool.Post(string(o), draft)
}
