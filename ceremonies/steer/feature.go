package steer

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/user"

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
	stories = slices.Clone(stories)
	return user.Record(ctx, repo, id, user.Action{
		Stories: pointersTo(stories),
		Decide: func(sprints.State) ([]sprints.Fact, error) {
			return []sprints.Fact{sprints.FeatureAdded{Name: names[0], Stories: stories}}, nil
		},
	})
}

// RemoveFeature dissolves a feature, and keeps its stories.
func RemoveFeature(ctx context.Context, repo *gitops.Repository, id sprints.ID, name string) (sprints.State, error) {
	return user.Record(ctx, repo, id, just(sprints.FeatureRemoved{Name: name}))
}
