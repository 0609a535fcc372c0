package history

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// Handover returns the carried work of the last sprint that closed, which may
// be nil, or of the newest sprint if that came later and was aborted. One that is still
// open keeps its work.
func Handover(ctx context.Context, repo *gitops.Repository, closed *tags.Volume) sprints.Handover {
	if state, ok := newestAborted(ctx, repo); ok && (closed == nil || state.Began.After(closed.Began)) {
		return stats.HandOver(state.ID, stats.Of(state).Carried)
	}
	if closed == nil {
		return sprints.Handover{}
	}
	return stats.HandOver(closed.Sprint, closed.Report.Carried)
}

// newestAborted reads one journal however many there are. A handover is only
// background, so one that cannot be read counts as not aborted.
func newestAborted(ctx context.Context, repo *gitops.Repository) (sprints.State, bool) {
	heads, _ := journal.Refs(ctx, repo, "journal")
	ids := slices.DeleteFunc(newestFirst(ctx, repo, heads), sprints.ID.IsPlan)
	if len(ids) == 0 {
		return sprints.State{}, false
	}
	j, err := journal.Open(ctx, repo, ids[0])
	if err != nil {
		return sprints.State{}, false
	}
	state := j.State()
	return state, state.Purpose == sprints.ForSprint && state.Status(false) == sprints.StatusAborted
}
