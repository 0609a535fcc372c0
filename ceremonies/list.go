package ceremonies

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Unreadable is a sprint whose journal cannot be read.
type Unreadable struct {
	ID  sprints.ID
	Err error
}

// Sprints reads all of the repository's sprints, oldest first, as Feed.Refresh
// does. One that cannot be read does not keep the user from the others.
func Sprints(ctx context.Context, repo *gitops.Repository) (all []Standup, unreadable []Unreadable, err error) {
	ids, err := List(ctx, repo)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range ids {
		if standup, err := Follow(repo, id, nil).Refresh(ctx); err != nil {
			unreadable = append(unreadable, Unreadable{id, err})
		} else {
			all = append(all, standup)
		}
	}
	slices.SortStableFunc(all, func(a, b Standup) int { return a.Began.Compare(b.Began) })
	return all, unreadable, nil
}
