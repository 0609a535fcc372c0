package tags

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

// Volume is a sprint's manifest, and where it was found.
type Volume struct {
	manifest.Manifest
	Commit gitops.Hash
}

// Same reports whether two volumes are of one sprint, which a name does not tell across clones.
func (v Volume) Same(other Volume) bool {
	return v.Sprint == other.Sprint && v.Began.Equal(other.Began)
}

// TaggedCommits returns the commit at each close tag, and reads no manifest.
func TaggedCommits(ctx context.Context, repo *gitops.Repository) (map[sprints.ID]gitops.Hash, error) {
	tags, err := CloseTags(ctx, repo)
	commits := map[sprints.ID]gitops.Hash{}
	for _, tag := range tags {
		id, _ := TaggedSprint(tag)
		if commit, err := repo.Resolve(ctx, string(gitops.TagRef(tag))); err == nil {
			commits[id] = commit
		}
	}
	return commits, err
}

// Within reads the manifests that a commit holds.
func Within(ctx context.Context, repo *gitops.Repository, commit gitops.Hash) ([]Volume, error) {
	names, _ := fs.Glob(repo.Files(ctx, commit), path.Join(sprints.ID("*").Folder(), manifest.FileName))
	commits := map[sprints.ID]gitops.Hash{}
	for _, name := range names {
		id, _ := TaggedSprint("v-" + path.Base(path.Dir(name)) + "-close")
		commits[id] = commit
	}
	return At(ctx, repo, commits)
}

// At reads each sprint's manifest in its commit, oldest sprint first. One that
// is missing or cannot be understood is left out: `scrum verify` says why.
func At(ctx context.Context, repo *gitops.Repository, commits map[sprints.ID]gitops.Hash) (volumes []Volume, err error) {
	for _, id := range slices.SortedFunc(maps.Keys(commits), sprints.ID.Compare) {
		manifest, _, readErr := Read(ctx, repo, commits[id], id.Folder())
		if readErr == nil && manifest.Sprint == id {
			manifest.Report.Sprint, manifest.Report.Began = id, manifest.Began
			// A manifest's lessons get the same bounds as an agent's.
			manifest.Report.Lessons = lessons.Learned(id.Label(), immutable.Map(manifest.Report.Lessons, lessons.Lesson.String))
			volumes = append(volumes, Volume{manifest, commits[id]})
		} else if !IsRefusal(readErr) {
			err = errors.Join(err, readErr)
		}
	}
	slices.SortStableFunc(volumes, func(a, b Volume) int { return a.Began.Compare(b.Began) })
	return volumes, err
}

// Shelf reads the manifests at the close tags and at HEAD, oldest first.
func Shelf(ctx context.Context, repo *gitops.Repository) ([]Volume, error) {
	commits, err := TaggedCommits(ctx, repo)
	if err != nil {
		return nil, err
	}
	tagged, err := At(ctx, repo, commits)
	if err != nil {
		return nil, err
	}
	var merged []Volume
	head, err := repo.Resolve(ctx, "HEAD")
	if err == nil {
		merged, err = Within(ctx, repo, head)
	} else if errors.Is(err, gitops.ErrNotFound) {
		err = nil
	}
	// A pull request's fixes come after the tag, so the merged manifest is the later one.
	volumes := slices.Concat(merged, slices.DeleteFunc(tagged, func(v Volume) bool { return slices.ContainsFunc(merged, v.Same) }))
	slices.SortStableFunc(volumes, func(a, b Volume) int { return a.Began.Compare(b.Began) })
	return volumes, err
}
