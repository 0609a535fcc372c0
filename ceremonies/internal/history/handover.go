package history

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// handoverSprints is how many closed sprints, and how many others, are read. Each
// passes on what was open before it, so older work is not lost.
const handoverSprints = 10

// Handover returns the work that closed and aborted sprints have left open, less the items
// that the user dismisses. A sprint that is still open keeps its work.
func Handover(ctx context.Context, repo *gitops.Repository, dismiss []string) (sprints.Handover, error) {
	closed, err := tags.Latest(ctx, repo, handoverSprints)
	if err != nil {
		return sprints.Handover{}, err
	}
	reports := immutable.Map(closed, func(sprint tags.Closed) stats.Report { return sprint.Report })
	tagged, err := tags.TaggedCommits(ctx, repo)
	if err != nil {
		return sprints.Handover{}, err
	}
	for state := range latestStates(ctx, repo, handoverSprints, tagged) {
		if state.IsSprint() && state.Finished() {
			reports = append(reports, stats.NewReport(state, false))
		}
	}
	slices.SortStableFunc(reports, func(a, b stats.Report) int { return a.Began.Compare(b.Began) })
	return stats.HandOver(reports, dismiss)
}
