package history

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/lessons"
)

// PendingLessons are those of the retros that HEAD lacks. Each sprint takes up
// all that was learned before it began, so nothing older than the newest merged
// one is pending, and a lesson that the user then deleted stays deleted.
func PendingLessons(ctx context.Context, repo *gitops.Repository) ([]lessons.Lesson, error) {
	unmerged, takenUp, err := unmergedSprints(ctx, repo)
	if err != nil {
		return nil, err
	}
	retros, err := LaterRetros(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, sprint := range unmerged {
		retros = append(retros, LaterRetro{Written: sprint.Ended, Lessons: sprint.Report.Lessons})
	}
	slices.SortStableFunc(retros, func(a, b LaterRetro) int { return a.Written.Compare(b.Written) })
	var pending []lessons.Lesson
	for _, retro := range retros {
		if retro.Written.After(takenUp) {
			pending = append(pending, retro.Lessons...)
		}
	}
	return pending, nil
}

// unmergedSprints lists the sprints that HEAD lacks, and that ended after the
// newest one that it has began. That time is zero where it has none.
func unmergedSprints(ctx context.Context, repo *gitops.Repository) (unmerged []tags.Closed, takenUp time.Time, err error) {
	head, err := repo.Resolve(ctx, "HEAD")
	if errors.Is(err, gitops.ErrNotFound) {
		return nil, takenUp, nil
	} else if err != nil {
		return nil, takenUp, err
	}
	merged, err := tags.Within(ctx, repo, head)
	if err != nil {
		return nil, takenUp, err
	}
	closed, err := closedSprints(ctx, repo)
	if err != nil {
		return nil, takenUp, err
	}
	lacking, err := missingFrom(ctx, repo, head, merged, closed)
	if err != nil {
		return nil, takenUp, err
	}
	all := slices.Concat(merged, closed)
	slices.SortStableFunc(all, func(a, b tags.Closed) int { return b.Began.Compare(a.Began) })
	for _, sprint := range slices.CompactFunc(all, tags.Closed.Same) {
		switch {
		case sprint.Ended.Before(takenUp):
		case lacking[sprint.LastOnBranch(sprint.Commit)] || len(sprint.Shared) == 0:
			unmerged = append(unmerged, sprint)
		case takenUp.IsZero():
			takenUp = sprint.Began
		}
	}
	return unmerged, takenUp, nil
}

// closedSprints reads the manifests at the close tags, and of the sprints that
// wait on a pull request for theirs. A sprint may be there twice.
func closedSprints(ctx context.Context, repo *gitops.Repository) ([]tags.Closed, error) {
	tips, err := journal.Refs(ctx, repo, "tip")
	if err != nil {
		return nil, err
	}
	sealed, err := journal.Refs(ctx, repo, "close")
	if err != nil {
		return nil, err
	}
	maps.Copy(tips, sealed)
	found, err := tags.TaggedCommits(ctx, repo)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(found, func(id sprints.ID, commit gitops.Hash) bool { return tips[id] == commit })
	own, err := tags.At(ctx, repo, tips)
	if err != nil {
		return nil, err
	}
	tagged, err := tags.At(ctx, repo, found)
	return append(own, tagged...), err
}

// missingFrom returns the commits of those sprints whose work a commit lacks. The
// manifests within it show a sprint that was squashed or rebased, and its history
// one whose documents were deleted.
func missingFrom(ctx context.Context, repo *gitops.Repository, commit gitops.Hash, within, found []tags.Closed) (map[gitops.Hash]bool, error) {
	var unseen []gitops.Hash
	for _, sprint := range found {
		if !slices.ContainsFunc(within, sprint.Same) {
			unseen = append(unseen, sprint.LastOnBranch(sprint.Commit))
		}
	}
	return repo.NotIn(ctx, commit, unseen...)
}
