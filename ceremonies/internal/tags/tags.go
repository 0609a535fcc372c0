// Package tags reads closed sprints from what a plain clone has: close tags
// and manifests. It needs no journal, configuration or identity, and
// trusts nothing that a manifest says.
package tags

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

// Read returns the manifest in a sprint's directory, with this machine's paths, and
// its digest. One that is missing or cannot be understood is a sprints.Refusal.
func Read(ctx context.Context, repo *gitops.Repository, commit gitops.Hash, dir string) (manifest.Manifest, manifest.Digest, error) {
	name := path.Join(dir, manifest.FileName)
	content, err := ReadFile(ctx, repo, commit, name)
	if err != nil {
		return manifest.Manifest{}, "", err
	}
	record, err := manifest.Parse(pool.Paths(repo, config.Config{}).ExpandJSON(content))
	if err != nil {
		return manifest.Manifest{}, "", sprints.Refuse("%s: %v", name, err)
	}
	return record, manifest.DigestOf(content), nil
}

// ReadFile reads a file of a commit. It returns a sprints.Refusal for anything that the program would not have written.
func ReadFile(ctx context.Context, repo *gitops.Repository, commit gitops.Hash, name string) ([]byte, error) {
	switch entry, err := repo.Entry(ctx, commit, name); {
	case errors.Is(err, gitops.ErrNotFound):
		return nil, sprints.Refuse("%s is missing", name)
	case err != nil:
		return nil, err
	case entry.Mode != gitops.File || !fs.ValidPath(name):
		return nil, sprints.Refuse("%s is not a regular file", name)
	}
	files := repo.Files(ctx, commit)
	if info, err := fs.Stat(files, name); err != nil {
		return nil, err
	} else if info.Size() > manifest.MaxSize {
		return nil, sprints.Refuse("%s is over the limit of %d MiB", name, manifest.MaxSize>>20)
	}
	return fs.ReadFile(files, name)
}

// Closed is a closed sprint's manifest, and the commit that it was read from.
type Closed struct {
	manifest.Manifest
	Commit gitops.Hash
}

// Same reports whether both are the same sprint. Ids alone are not unique across clones.
func (c Closed) Same(other Closed) bool {
	return c.Sprint == other.Sprint && c.Began.Equal(other.Began)
}

// At reads each sprint's manifest in its commit, oldest sprint first. One that
// is missing or cannot be understood is left out: `scrum verify` says why.
func At(ctx context.Context, repo *gitops.Repository, commits Commits) (closed []Closed, err error) {
	for _, id := range slices.SortedFunc(maps.Keys(commits), sprints.ID.Compare) {
		manifest, _, readErr := Read(ctx, repo, commits[id], id.Dir())
		if readErr == nil && manifest.Sprint == id {
			manifest.Report.Sprint, manifest.Report.Began = id, manifest.Began
			// A manifest's lessons get the same bounds as an agent's.
			manifest.Report.Lessons = lessons.Learned(id.Label(), immutable.Map(manifest.Report.Lessons, lessons.Lesson.String))
			closed = append(closed, Closed{manifest, commits[id]})
		} else if !sprints.IsRefusal(readErr) {
			err = errors.Join(err, readErr)
		}
	}
	slices.SortStableFunc(closed, func(a, b Closed) int { return a.Began.Compare(b.Began) })
	return closed, err
}
