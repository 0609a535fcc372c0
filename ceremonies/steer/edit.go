package steer

import (
	"context"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// Edit replaces the backlog of a sprint that is not running with the user's
// version, once that is valid. Nothing is recorded if it is the same.
func Edit(ctx context.Context, repo *gitops.Repository, id sprints.ID, text []byte) (_ sprints.State, changed bool, _ error) {
	state, err := user.Record(ctx, repo, id, user.Action{
		Exclusive: true,
		Decide: func(state sprints.State) ([]sprints.Fact, error) {
			rules := settings.BacklogRules{BaseRed: state.BaseFailure != nil, Landed: landedBefore(state)}
			edited, err := settings.UsersBacklog(ctx, repo, state.Config, text, rules)
			if err != nil {
				return nil, err
			}
			if changed = edited.Text != strings.TrimSpace(state.Backlog.Text); !changed {
				return nil, nil
			}
			return []sprints.Fact{sprints.BacklogEdited{Backlog: edited}}, nil
		},
	})
	return state, changed && err == nil, err
}

// landedBefore lists the stories that a fork's backlog names, and that landed in its source.
func landedBefore(state sprints.State) []backlog.StoryID {
	var ids []backlog.StoryID
	for _, spec := range state.Backlog.Stories {
		ids = slices.Concat(ids, spec.External)
	}
	return ids
}
