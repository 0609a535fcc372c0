package inspect

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
)

// Unreadable is a sprint whose journal cannot be read.
type Unreadable struct {
	ID    sprints.ID `json:"id"`
	Error string     `json:"error"`
}

// Sprints reads all of the repository's sprints, oldest first, as Feed.Refresh
// does. One that cannot be read does not keep the user from the others.
func Sprints(ctx context.Context, repo *gitops.Repository) (all []overview.Summary, unreadable []Unreadable, err error) {
	ids, err := journal.List(ctx, repo)
	if err != nil {
		return nil, nil, err
	}
	// The locks are looked at first, as in Status.
	driven := make([]bool, len(ids))
	for i, id := range ids {
		driven[i] = journal.Driven(repo, id)
	}
	for i, reading := range journal.ReadAll(context.WithoutCancel(ctx), repo, ids) {
		if reading.Err != nil {
			unreadable = append(unreadable, Unreadable{ids[i], reading.Err.Error()})
		} else {
			all = append(all, overview.Summarize(reading.State, driven[i]))
		}
	}
	slices.SortStableFunc(all, func(a, b overview.Summary) int { return a.State.Began.Compare(b.State.Began) })
	return all, unreadable, nil
}

// List returns the ids of the repository's sprints, oldest first.
func List(ctx context.Context, repo *gitops.Repository) ([]sprints.ID, error) {
	return journal.List(ctx, repo)
}
