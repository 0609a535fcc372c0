package steer

import (
	"context"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// AddFeature names a feature of a sprint, and moves some stories into it.
func AddFeature(ctx context.Context, repo *gitops.Repository, id sprints.ID, name string, stories []backlog.StoryID) (sprints.State, error) {
	names, err := backlog.ParseFeatures([]string{name})
	if err != nil {
		return sprints.State{}, err
	}
	return recordAsUser(ctx, repo, id, sprints.FeatureAdded{Name: names[0], Stories: stories})
}

// RemoveFeature dissolves a feature, and keeps its stories.
func RemoveFeature(ctx context.Context, repo *gitops.Repository, id sprints.ID, name string) (sprints.State, error) {
	return recordAsUser(ctx, repo, id, sprints.FeatureRemoved{Name: name})
}
