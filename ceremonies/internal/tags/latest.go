package tags

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

// Commits has a commit for each of some sprints.
type Commits = map[sprints.ID]gitops.Hash

// All reads the manifests at the close tags and at HEAD, oldest first. A sprint is there once, as it last closed.
func All(ctx context.Context, repo *gitops.Repository) ([]Closed, error) {
	closed, err := Latest(ctx, repo, math.MaxInt)
	slices.SortStableFunc(closed, func(a, b Closed) int { return cmp.Or(a.Began.Compare(b.Began), a.Sprint.Compare(b.Sprint)) })
	return closed, err
}

// Of reads the latest manifest of the sprint with that id, and no other. If two sprints have the id, the tagged one is first.
func Of(ctx context.Context, repo *gitops.Repository, id sprints.ID) ([]Closed, error) {
	tagged, err := TaggedCommits(ctx, repo)
	if err != nil {
		return nil, err
	}
	atHead, err := recordsAtHead(ctx, repo)
	if err != nil {
		return nil, err
	}
	return readVersions(ctx, repo, id, []Commits{tagged, atHead})
}

// Latest is All for at most limit sprints, with the last to close first. It also looks in
// the further commits. It goes by the commits' times, so that older manifests cost no reading.
func Latest(ctx context.Context, repo *gitops.Repository, limit int, further ...Commits) ([]Closed, error) {
	tagged, err := TaggedCommits(ctx, repo)
	if err != nil {
		return nil, err
	}
	atHead, err := recordsAtHead(ctx, repo)
	if err != nil {
		return nil, err
	}
	sources := append([]Commits{tagged}, further...)
	ids := NewestFirst(ctx, repo, sources...)
	// The time of HEAD says nothing of a sprint that is only there.
	untagged := slices.DeleteFunc(slices.SortedFunc(maps.Keys(atHead), sprints.ID.Compare), func(id sprints.ID) bool { return slices.Contains(ids, id) })
	ids = slices.Concat(ids[:min(len(ids), limit)], untagged[max(len(untagged)-limit, 0):])

	var closed []Closed
	for _, id := range ids {
		versions, err := readVersions(ctx, repo, id, append(sources, atHead))
		if err != nil {
			return nil, err
		}
		closed = append(closed, versions...)
	}
	slices.SortStableFunc(closed, func(a, b Closed) int { return b.Ended.Compare(a.Ended) })
	return closed[:min(len(closed), limit)], nil
}

// readVersions returns the latest manifest of each sprint with that id. There is
// one, unless two clones have used the id. Of equal ones, the first source's counts.
func readVersions(ctx context.Context, repo *gitops.Repository, id sprints.ID, sources []Commits) (found []Closed, _ error) {
	seen := map[gitops.Entry]bool{}
	for _, source := range sources {
		if source[id] == "" {
			continue
		}
		entry, _ := repo.Entry(ctx, source[id], path.Join(id.Dir(), manifest.FileName))
		if entry.Hash == "" || seen[entry] {
			continue
		}
		seen[entry] = true
		read, err := At(ctx, repo, Commits{id: source[id]})
		if err != nil {
			return nil, err
		}
		for _, sprint := range read {
			if i := slices.IndexFunc(found, sprint.Same); i < 0 {
				found = append(found, sprint)
			} else if sprint.Ended.After(found[i].Ended) {
				found[i] = sprint
			}
		}
	}
	return found, nil
}

// recordsAtHead gives HEAD for each sprint whose manifest is there, as after a merge under `record: branch`.
func recordsAtHead(ctx context.Context, repo *gitops.Repository) (Commits, error) {
	head, err := repo.Resolve(ctx, "HEAD")
	if errors.Is(err, gitops.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	dirs, _ := fs.Glob(repo.Files(ctx, head), sprints.ID("*").Dir())
	commits := Commits{}
	for _, dir := range dirs {
		commits[sprints.ParseID(strings.TrimPrefix(path.Base(dir), "sprint-"))] = head
	}
	return commits, nil
}

// NewestFirst orders sprints by the times of their latest commits, and leaves out those that cannot be read.
func NewestFirst(ctx context.Context, repo *gitops.Repository, sources ...Commits) []sprints.ID {
	written := map[sprints.ID]time.Time{}
	for _, commits := range sources {
		for id, hash := range commits {
			if commit, err := repo.ReadCommit(ctx, hash); err == nil && commit.Time.After(written[id]) {
				written[id] = commit.Time
			}
		}
	}
	return slices.SortedFunc(maps.Keys(written), func(a, b sprints.ID) int { return cmp.Or(written[b].Compare(written[a]), b.Compare(a)) })
}
