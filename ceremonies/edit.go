package ceremonies

import (
	"context"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Edit replaces the backlog of a sprint that is not running with the user's
// version, once that is valid. Nothing is recorded if it is the same.
func Edit(ctx context.Context, repo *gitops.Repository, id sprints.ID, text []byte) (_ sprints.State, changed bool, _ error) {
	if err := refuseOwnJobs(repo, "edit the backlog"); err != nil {
		return sprints.State{}, false, err
	}
	j, err := journal.Open(ctx, repo, id, sprints.User)
	if err != nil {
		return sprints.State{}, false, err
	}
	state := j.State()
	backlog, err := usersBacklog(ctx, repo, state.Config, text, backlogRules{baseRed: state.BaseFailure != nil, landed: landedBefore(state)})
	if err != nil || backlog.Text == strings.TrimSpace(state.Backlog.Text) {
		return state, false, err
	}
	state, err = steerStopped(ctx, repo, id, "", func(sprints.State, string) ([]sprints.Fact, error) {
		return []sprints.Fact{sprints.BacklogEdited{Backlog: backlog}}, nil
	})
	return state, err == nil, err
}

// landedBefore lists the stories that a fork's backlog names, and that landed in its source.
func landedBefore(state sprints.State) []sprints.StoryID {
	var ids []sprints.StoryID
	for _, spec := range state.Backlog.Stories {
		ids = slices.Concat(ids, spec.External)
	}
	return ids
}

// AddFeature names a feature of a sprint, and moves some stories into it.
func AddFeature(ctx context.Context, repo *gitops.Repository, id sprints.ID, name string, stories []sprints.StoryID) (sprints.State, error) {
	names, err := sprints.ParseFeatures([]string{name})
	if err != nil {
		return sprints.State{}, err
	}
	return recordAsUser(ctx, repo, id, sprints.FeatureAdded{Name: names[0], Stories: stories})
}

// RemoveFeature dissolves a feature, and keeps its stories.
func RemoveFeature(ctx context.Context, repo *gitops.Repository, id sprints.ID, name string) (sprints.State, error) {
	return recordAsUser(ctx, repo, id, sprints.FeatureRemoved{Name: name})
}
