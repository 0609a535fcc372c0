package hindsight

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/record"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// PendingLessons are those of the retros that HEAD lacks. Each sprint takes up
// all that was learned before it began, so nothing older than the newest merged
// one is pending, and a lesson that the user then deleted stays deleted.
func PendingLessons(ctx context.Context, repo *gitops.Repository) ([]sprints.Lesson, error) {
	unmerged, takenUp, err := unmergedSprints(ctx, repo)
	if err != nil {
		return nil, err
	}
	retros, err := LaterRetros(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, volume := range unmerged {
		retros = append(retros, LaterRetro{Written: volume.Ended, Lessons: volume.Report.Lessons})
	}
	slices.SortStableFunc(retros, func(a, b LaterRetro) int { return a.Written.Compare(b.Written) })
	var pending []sprints.Lesson
	for _, retro := range retros {
		if retro.Written.After(takenUp) {
			pending = append(pending, retro.Lessons...)
		}
	}
	return pending, nil
}

// unmergedSprints lists the sprints that HEAD lacks, and that ended after the
// newest one that it has began. That time is zero where it has none.
func unmergedSprints(ctx context.Context, repo *gitops.Repository) (unmerged []record.Volume, takenUp time.Time, err error) {
	head, err := repo.Resolve(ctx, "HEAD")
	if errors.Is(err, gitops.ErrNotFound) {
		return nil, takenUp, nil
	} else if err != nil {
		return nil, takenUp, err
	}
	merged, err := record.Within(ctx, repo, head)
	if err != nil {
		return nil, takenUp, err
	}
	sealed, err := sealedSprints(ctx, repo)
	if err != nil {
		return nil, takenUp, err
	}
	all := slices.Concat(merged, sealed)
	slices.SortStableFunc(all, func(a, b record.Volume) int { return b.Began.Compare(a.Began) })
	for _, volume := range slices.CompactFunc(all, record.Volume.Same) {
		if volume.Ended.Before(takenUp) {
			continue
		}
		switch held, err := volume.HeldBy(ctx, repo, head); {
		case err != nil:
			return nil, takenUp, err
		case !held:
			unmerged = append(unmerged, volume)
		case takenUp.IsZero():
			takenUp = volume.Began
		}
	}
	return unmerged, takenUp, nil
}

// sealedSprints reads the manifests at the close tags, and of the sprints that
// wait on a pull request for theirs. A sprint may be there twice.
func sealedSprints(ctx context.Context, repo *gitops.Repository) ([]record.Volume, error) {
	tips, err := journal.Refs(ctx, repo, "tip")
	if err != nil {
		return nil, err
	}
	own, err := record.At(ctx, repo, tips)
	if err != nil {
		return nil, err
	}
	tagged, err := record.Tagged(ctx, repo)
	return append(own, tagged...), err
}

// NoteMissingSprint warns that a new sprint would not build on the last one.
func NoteMissingSprint(ctx context.Context, repo *gitops.Repository, base gitops.Hash, note progress.Note) error {
	tagged, err := record.Tagged(ctx, repo)
	if err != nil || len(tagged) == 0 {
		return err
	}
	last := slices.MaxFunc(tagged, func(a, b record.Volume) int { return a.Ended.Compare(b.Ended) })
	if held, err := last.HeldBy(ctx, repo, base); err != nil || held {
		return err
	}
	note.Printf("The base lacks %s, the last sprint that closed. To build on it, stop with Ctrl-C, and merge it or run again with --base %s",
		last.Sprint, last.Sprint.Tag())
	return nil
}
