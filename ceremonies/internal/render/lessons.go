package render

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/lessons"
)

// lessons adds to the lessons in the retro's commit, and gives their digests for the close commit.
func (f *folder) lessons(ctx context.Context) map[string]sprints.Digest {
	if f.state.Sealed() {
		return f.sharedDigests(ctx)
	}
	f.addLessons(ctx)
	return nil
}

// addLessons adds the retro's lessons, and those that the sprint inherited and
// its base lacks, to the file on its branch.
func (f *folder) addLessons(ctx context.Context) {
	tip, inherited := f.state.Tip, f.state.Lessons
	if f.state.Retro == nil || !f.plain(ctx, tip) {
		return
	}
	learned := f.shortened(inherited.Fresh(f.state.Retro.Lessons))
	before := lessons.Notebook(f.lessonsAt(ctx, tip))
	after := before.Add(f.shortened(lessons.Notebook(f.lessonsAt(ctx, f.state.Base)).Fresh(inherited.Lessons()))...)
	if before == "" {
		// A merge overwrites a file that git ignores, so all that the user wrote in it is kept.
		after = lessons.Notebook(f.paths.Shorten(string(inherited)))
	}
	if after = after.Add(learned...); after == before {
		return
	}
	f.edits = append(f.edits, gitops.Edit{Path: lessons.Path, Content: []byte(after)})
}

func (f *folder) shortened(lessons []lessons.Lesson) []lessons.Lesson {
	for i := range lessons {
		lessons[i].Text = f.paths.Shorten(lessons[i].Text)
	}
	return lessons
}

// sharedDigests has that of the lessons, if the sprint's branch has changed them.
func (f *folder) sharedDigests(ctx context.Context) map[string]sprints.Digest {
	if !f.plain(ctx, f.state.Tip) {
		return nil
	}
	text := f.lessonsAt(ctx, f.state.Tip)
	if text == "" || text == f.lessonsAt(ctx, f.state.Base) {
		return nil
	}
	return map[string]sprints.Digest{lessons.Path: sprints.DigestOf([]byte(text))}
}

// plain reports whether the lessons can be written without replacing a link or a submodule of the user's.
func (f *folder) plain(ctx context.Context, commit gitops.Hash) bool {
	for name, mode := range map[string]gitops.Mode{path.Dir(lessons.Path): gitops.Folder, lessons.Path: gitops.File} {
		if entry, err := f.Repo.Entry(ctx, commit, name); err == nil && entry.Mode != mode {
			return false
		}
	}
	return true
}

// lessonsAt takes a missing file for an empty one.
func (f *folder) lessonsAt(ctx context.Context, commit gitops.Hash) string {
	text, err := fs.ReadFile(f.Repo.Files(ctx, commit), lessons.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && f.err == nil {
		f.err = err
	}
	return string(text)
}
