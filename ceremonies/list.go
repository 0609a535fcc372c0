package ceremonies

import (
	"context"
	"slices"

	"github.com/sourcegraph/conc/iter"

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
	type reading struct {
		Standup
		err error
	}
	readings := iter.Map(ids, func(id *sprints.ID) (r reading) {
		r.Standup, r.err = Follow(repo, *id, nil).Refresh(ctx)
		return r
	})
	for i, r := range readings {
		if r.err != nil {
			unreadable = append(unreadable, Unreadable{ids[i], r.err})
		} else {
			all = append(all, r.Standup)
		}
	}
	slices.SortStableFunc(all, func(a, b Standup) int { return a.Began.Compare(b.Began) })
	return all, unreadable, nil
}
