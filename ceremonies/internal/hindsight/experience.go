package hindsight

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// How far back an estimate looks. Older sprints say less of today's project,
// and every journal that is read delays the start.
const (
	enoughSprints = 10
	enoughStories = 50
	maxJournals   = 30
)

// Experience sums up the latest sprints. No sprint should fail to start
// for the sake of its estimate, so what cannot be read is left out.
func Experience(ctx context.Context, repo *gitops.Repository, config sprints.Config) (experience sprints.Experience) {
	ids := latestJournals(ctx, repo)
	for _, id := range ids[:min(len(ids), maxJournals)] {
		if experience.Sprints >= enoughSprints || experience.Stories >= enoughStories {
			break
		}
		if j, err := journal.Open(ctx, repo, id, sprints.User); err == nil {
			experience = experience.With(j.State(), config)
		}
	}
	return experience
}

// latestJournals orders the sprints by their last events, newest first, and reads no more than those.
func latestJournals(ctx context.Context, repo *gitops.Repository) (ids []sprints.ID) {
	heads, _ := journal.Refs(ctx, repo, "journal")
	written := map[sprints.ID]time.Time{}
	for id, head := range heads {
		if commit, err := repo.ReadCommit(ctx, head); err == nil && !id.IsPlan() {
			ids, written[id] = append(ids, id), commit.Time
		}
	}
	slices.SortFunc(ids, func(a, b sprints.ID) int { return cmp.Or(written[b].Compare(written[a]), b.Compare(a)) })
	return ids
}
