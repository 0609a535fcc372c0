package papers

import (
	"context"
	"errors"
	"io/fs"

	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// mergeByUnion lets two sprints from one base both be merged: each appends to the lessons, which git would call a conflict.
const mergeByUnion = "lessons.md merge=union\n"

// lessons adds the retro's lessons, and those that the sprint inherited, to the
// file on its branch. It returns the digests of the shared files that then
// differ from the base's.
func (f *folder) lessons(ctx context.Context) map[string]sprints.Digest {
	if f.state.Retro == nil {
		return nil
	}
	files := map[string]string{}
	for _, name := range product.Shared() {
		files[name] = f.read(ctx, f.state.Tip, name)
	}
	inherited := f.state.Lessons
	before := sprints.Notebook(files[sprints.LessonsPath])
	after := before
	if before == "" {
		after = inherited
	}
	if after = after.Add(inherited.Lessons()...).Add(f.learned()...); after != before {
		files[sprints.LessonsPath] = string(after)
		f.edits = append(f.edits, gitops.Edit{Path: sprints.LessonsPath, Content: []byte(after)})
		if files[product.Attributes] == "" {
			files[product.Attributes] = mergeByUnion
			f.edits = append(f.edits, gitops.Edit{Path: product.Attributes, Content: []byte(mergeByUnion)})
		}
	}
	var digests map[string]sprints.Digest
	for name, text := range files {
		if text != "" && text != f.read(ctx, f.state.Base, name) {
			if digests == nil {
				digests = map[string]sprints.Digest{}
			}
			digests[name] = sprints.DigestOf([]byte(text))
		}
	}
	return digests
}

// learned lists the retro's lessons that the user's own file neither has nor rejects.
func (f *folder) learned() []sprints.Lesson {
	lessons := f.state.Lessons.Fresh(f.state.Retro.Lessons)
	for i := range lessons {
		lessons[i].Text = f.withoutLocalPaths(lessons[i].Text)
	}
	return lessons
}

// read takes a missing file for an empty one.
func (f *folder) read(ctx context.Context, commit gitops.Hash, name string) string {
	text, err := fs.ReadFile(f.Repo.Files(ctx, commit), name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && f.err == nil {
		f.err = err
	}
	return string(text)
}
