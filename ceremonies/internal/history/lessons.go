package history

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/lessons"
)

// lessonSprints is how many sprints' lessons are read. Every manifest delays the start.
const lessonSprints = 40

// Lessons returns what the latest sprints and the retros written afterwards have
// learned, oldest first. It makes no difference whether a sprint was merged.
func Lessons(ctx context.Context, repo *gitops.Repository) ([]lessons.Lesson, error) {
	refs, err := repo.Refs(ctx, journal.RefRoot)
	if err != nil {
		return nil, err
	}
	// A sprint that waits on its pull request may have no tag yet.
	closed, err := tags.Latest(ctx, repo, lessonSprints, journal.Named(refs, "close"), journal.Named(refs, "tip"))
	if err != nil {
		return nil, err
	}
	retros, err := LaterRetros(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, sprint := range closed {
		retros = append(retros, LaterRetro{Written: sprint.Ended, Lessons: sprint.Report.Lessons})
	}
	slices.SortStableFunc(retros, func(a, b LaterRetro) int { return a.Written.Compare(b.Written) })

	files, until, err := mergedFiles(ctx, repo, closed)
	var learned []lessons.Lesson
	for _, retro := range retros {
		if retro.Written.After(until) {
			learned = append(learned, retro.Lessons...)
		}
	}
	for _, file := range files {
		learned = file.Fresh(learned)
	}
	return learned, err
}

// mergedFiles returns the files of lessons that sprints of the first release last brought
// into the checkout. Those took up all that was learned until the time. The user's file
// decides on these lessons, so one that was deleted there stays deleted.
func mergedFiles(ctx context.Context, repo *gitops.Repository, newestFirst []tags.Closed) (files []lessons.Notebook, until time.Time, _ error) {
	head, err := repo.Resolve(ctx, "HEAD")
	if errors.Is(err, gitops.ErrNotFound) {
		return nil, until, nil
	} else if err != nil {
		return nil, until, err
	}
	for _, sprint := range newestFirst {
		if len(sprint.Shared) == 0 || sprint.Ended.Before(until) {
			continue
		}
		if presence, err := sprint.PresenceIn(ctx, repo, head); err != nil {
			return nil, until, err
		} else if presence == tags.Absent {
			continue
		}
		// Where the manifest is from HEAD, this is the user's file, which may be gone.
		text, _ := fs.ReadFile(repo.Files(ctx, sprint.Commit), lessons.Path)
		files = append(files, lessons.Notebook(text[:min(len(text), lessons.MaxNotebook)]), lessons.Notebook("").Add(sprint.Report.Lessons...))
		if sprint.Began.After(until) {
			until = sprint.Began
		}
	}
	return files, until, nil
}
