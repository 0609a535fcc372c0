// Package history gathers what earlier sprints leave for the next one: their
// lessons, their carried work, their costs, and the failures in their transcripts.
package history

import (
	"context"
	"iter"
	"maps"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
)

// NoteWaitingSprints lists the sprints that are still open, since a new sprint does not replace them.
func NoteWaitingSprints(ctx context.Context, repo *gitops.Repository, forkOf sprints.ID, note progress.Note) error {
	ids, err := journal.List(ctx, repo)
	open, _ := journal.Unfinished(ctx, repo, ids)
	for _, state := range journal.States(ctx, repo, open) {
		if state.IsSprint() && state.ID != forkOf && !state.Finished() && !journal.Driven(repo, state.ID) {
			note.Printf("%s is still open, and this is a new sprint: `scrum resume %[1]s` continues that one, and `scrum abort %[1]s` ends it.", state.ID)
		}
	}
	return err
}

// latestStates opens at most limit journals, newest first, other than those of the
// excepted sprints. It skips those that cannot be read.
func latestStates(ctx context.Context, repo *gitops.Repository, limit int, except tags.Commits) iter.Seq[sprints.State] {
	return func(yield func(sprints.State) bool) {
		heads, _ := journal.Refs(ctx, repo, "journal")
		maps.DeleteFunc(heads, func(id sprints.ID, _ gitops.Hash) bool { return id.IsPlan() || except[id] != "" })
		ids := tags.NewestFirst(ctx, repo, heads)
		for _, id := range ids[:min(len(ids), limit)] {
			if j, err := journal.Open(ctx, repo, id); err == nil && !yield(j.State()) {
				return
			}
		}
	}
}

// How far back an estimate looks. Older sprints say less of today's project,
// and every journal that is read delays the start.
const (
	enoughSprints = 10
	enoughStories = 50
	maxJournals   = 30
)

// Experience sums up the latest sprints. No sprint should fail to start
// for the sake of its estimate, so what cannot be read is left out.
func Experience(ctx context.Context, repo *gitops.Repository, config config.Config) (experience sprints.Experience) {
	for state := range latestStates(ctx, repo, maxJournals, nil) {
		experience = estimate.AddSprint(experience, state, config)
		if experience.Sprints >= enoughSprints || experience.Stories >= enoughStories {
			break
		}
	}
	return experience
}
