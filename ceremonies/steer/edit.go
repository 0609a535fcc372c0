package steer

import (
	"context"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// Edit replaces the backlog of a sprint that is not running with the user's
// version, once that is valid. Nothing is recorded if it is the same.
func Edit(ctx context.Context, repo *gitops.Repository, id sprints.ID, text []byte) (_ sprints.State, changed bool, _ error) {
	j, err := journal.Open(ctx, repo, id, sprints.User)
	if err != nil {
		return sprints.State{}, false, err
	}
	state := j.State()
	backlog, err := settings.UsersBacklog(ctx, repo, state.Config, text, settings.BacklogRules{BaseRed: state.BaseFailure != nil, Landed: landedBefore(state)})
	if err != nil || backlog.Text == strings.TrimSpace(state.Backlog.Text) {
		return state, false, err
	}
	state, err = user.DecideStopped(ctx, repo, id, "", func(sprints.State, string) ([]sprints.Fact, error) {
		return []sprints.Fact{sprints.BacklogEdited{Backlog: backlog}}, nil
	})
	return state, err == nil, err
}

// landedBefore lists the stories that a fork's backlog names, and that landed in its source.
func landedBefore(state sprints.State) []backlog.StoryID {
	var ids []backlog.StoryID
	for _, spec := range state.Backlog.Stories {
		ids = slices.Concat(ids, spec.External)
	}
	return ids
}
