package steer

import (
	"cmp"
	"context"

	"github.com/scrum-cli/scrum/sprints/backlog"

	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Answer records the user's way on from a stop. An answer that names no story
// is for the only one that waits, and one without a choice is its text alone.
func Answer(ctx context.Context, repo *gitops.Repository, id sprints.ID, answer sprints.Answered) (sprints.State, error) {
	answer.Choice = cmp.Or(answer.Choice, sprints.Explain)
	return user.Record(ctx, repo, id, user.Action{
		Texts:   []*string{&answer.Text},
		Stories: []*backlog.StoryID{&answer.Story},
		Decide: func(state sprints.State) (_ []sprints.Fact, err error) {
			answer := answer
			if answer.Story == "" && !state.Finished() {
				if answer.Story, err = state.Addressee(); err != nil {
					return nil, err
				}
			}
			return state.Answering(answer)
		},
	})
}
