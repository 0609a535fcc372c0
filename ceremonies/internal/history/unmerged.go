package history

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
)

// nearbySprints is how many sprints are taken to have run side by side, at most.
const nearbySprints = 5

// Unmerged returns the last closed sprint whose work a new sprint's base lacks, or nil.
// One that a later sprint has already started without is no news, and is left out.
func Unmerged(ctx context.Context, repo *gitops.Repository, base gitops.Hash) (*tags.Closed, error) {
	closed, err := tags.Latest(ctx, repo, nearbySprints)
	if err != nil {
		return nil, err
	}
	for _, sprint := range closed {
		if sprint.Ended.Before(closed[0].Began) {
			break
		}
		if _, tagged := tags.Named(ctx, repo, sprint.Tag); !tagged {
			continue
		}
		if presence, err := sprint.PresenceIn(ctx, repo, base); err != nil {
			return nil, err
		} else if presence == tags.Absent && !passedOver(ctx, repo, sprint) {
			return &sprint, nil
		}
	}
	return nil, nil
}

// passedOver reports whether a sprint began after this one closed, on a base that lacks it.
func passedOver(ctx context.Context, repo *gitops.Repository, closed tags.Closed) bool {
	for state := range latestStates(ctx, repo, nearbySprints, nil) {
		if !state.IsSprint() || state.ForkOf != "" || state.Began.Before(closed.Ended) {
			continue
		}
		if presence, err := closed.PresenceIn(ctx, repo, state.Base); err == nil && presence == tags.Absent {
			return true
		}
	}
	return false
}
