package render

import (
	"context"
	"path"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

// lessons adds to the lessons in the retro's commit, and gives their digests for the close commit.
func (b *batch) lessons(ctx context.Context) map[string]manifest.Digest {
	if b.state.Sealed() {
		return b.sharedDigests(ctx)
	}
	b.addLessons(ctx)
	return nil
}

// addLessons adds the retro's lessons, and those that the sprint inherited and
// its base lacks, to the file on its branch.
func (b *batch) addLessons(ctx context.Context) {
	tip, inherited := b.state.Tip, b.state.Lessons
	if b.state.Retro == nil || !b.lessonsWritable(ctx, tip) {
		return
	}
	learned := b.shortened(inherited.Fresh(b.state.Retro.Lessons))
	before := lessons.Notebook(b.read(ctx, tip, lessons.Path))
	after := before.Add(b.shortened(lessons.Notebook(b.read(ctx, b.state.Base, lessons.Path)).Fresh(inherited.Lessons()))...)
	if before == "" {
		// A merge overwrites a file that git ignores, so all that the user wrote in it is kept.
		after = lessons.Notebook(b.paths.Shorten(string(inherited)))
	}
	if after = after.Add(learned...); after == before {
		return
	}
	b.edits = append(b.edits, gitops.Edit{Path: lessons.Path, Content: []byte(after)})
}

func (b *batch) shortened(lessons []lessons.Lesson) []lessons.Lesson {
	for i := range lessons {
		lessons[i].Text = b.paths.Shorten(lessons[i].Text)
	}
	return lessons
}

// sharedDigests returns the digest of the lessons, if the sprint's branch has changed them.
func (b *batch) sharedDigests(ctx context.Context) map[string]manifest.Digest {
	if !b.lessonsWritable(ctx, b.state.Tip) {
		return nil
	}
	text := b.read(ctx, b.state.Tip, lessons.Path)
	if text == "" || text == b.read(ctx, b.state.Base, lessons.Path) {
		return nil
	}
	return map[string]manifest.Digest{lessons.Path: manifest.DigestOf([]byte(text))}
}

// lessonsWritable reports whether the lessons can be written without replacing a link or a submodule of the user's.
func (b *batch) lessonsWritable(ctx context.Context, commit gitops.Hash) bool {
	for name, mode := range map[string]gitops.Mode{path.Dir(lessons.Path): gitops.Directory, lessons.Path: gitops.File} {
		if entry, err := b.Repo.Entry(ctx, commit, name); err == nil && entry.Mode != mode {
			return false
		}
	}
	return true
}
