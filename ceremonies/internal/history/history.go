// Package history gathers what earlier sprints leave for the next one: their
// lessons, their carried work, their costs, and the failures in their transcripts.
package history

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// NoteMissingSprint warns that a new sprint would not build on the last one.
func NoteMissingSprint(ctx context.Context, repo *gitops.Repository, base gitops.Hash, last *tags.Closed, note progress.Note) error {
	if last == nil {
		return nil
	}
	within, err := tags.At(ctx, repo, map[sprints.ID]gitops.Hash{last.Sprint: base})
	if err != nil {
		return err
	}
	if lacking, err := missingFrom(ctx, repo, base, within, []tags.Closed{*last}); err != nil || len(lacking) == 0 {
		return err
	}
	note.Printf("The base lacks %s, the last sprint that closed. To build on it, end this one with Ctrl-C and `scrum abort`, and merge it or run again with --base %s",
		last.Sprint, last.Tag)
	return nil
}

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

// LastClosed goes by the times of the close commits, and so reads one manifest
// however many there are. It returns nil where no close tag has one.
func LastClosed(ctx context.Context, repo *gitops.Repository) (*tags.Closed, error) {
	commits, err := tags.TaggedCommits(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, id := range newestFirst(ctx, repo, commits) {
		found, err := tags.At(ctx, repo, map[sprints.ID]gitops.Hash{id: commits[id]})
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			return &found[0], nil
		}
	}
	return nil, nil
}

// newestFirst orders sprints by the times of their commits, and leaves out those that cannot be read.
func newestFirst(ctx context.Context, repo *gitops.Repository, commits map[sprints.ID]gitops.Hash) []sprints.ID {
	written := map[sprints.ID]time.Time{}
	for id, hash := range commits {
		if commit, err := repo.ReadCommit(ctx, hash); err == nil {
			written[id] = commit.Time
		}
	}
	return slices.SortedFunc(maps.Keys(written), func(a, b sprints.ID) int { return cmp.Or(written[b].Compare(written[a]), b.Compare(a)) })
}

// Handover returns the carried work of the last sprint that closed, which may
// be nil, or of the newest sprint if that came later and was aborted. One that is still
// open keeps its work.
func Handover(ctx context.Context, repo *gitops.Repository, closed *tags.Closed) sprints.Handover {
	// A handover is only background, so a journal that cannot be read counts as not aborted.
	for state := range latestStates(ctx, repo, 1) {
		aborted := state.IsSprint() && state.Status(false) == sprints.StatusAborted
		if aborted && (closed == nil || state.Began.After(closed.Began)) {
			return stats.HandOver(state.ID, stats.CarriedWork(state))
		}
	}
	if closed == nil {
		return sprints.Handover{}
	}
	return stats.HandOver(closed.Sprint, closed.Report.Carried)
}

// latestStates opens at most limit journals, newest first, and skips those that cannot be read.
func latestStates(ctx context.Context, repo *gitops.Repository, limit int) iter.Seq[sprints.State] {
	return func(yield func(sprints.State) bool) {
		heads, _ := journal.Refs(ctx, repo, "journal")
		ids := slices.DeleteFunc(newestFirst(ctx, repo, heads), sprints.ID.IsPlan)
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
	for state := range latestStates(ctx, repo, maxJournals) {
		experience = estimate.AddSprint(experience, state, config)
		if experience.Sprints >= enoughSprints || experience.Stories >= enoughStories {
			break
		}
	}
	return experience
}
