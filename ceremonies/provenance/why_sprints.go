package provenance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

// closed is a sprint whose manifest this clone has.
type closed struct {
	manifest.Manifest
	// tag is empty where only the checkout has the manifest, as when the branch was pushed without it.
	tag string
	// inHead means that the checkout has the sprint's manifest, and merged that it has its commits too.
	inHead, merged bool
	// brought gives the merge that brought each commit into the sprint. It is
	// nil where the clone lacks the sprint's history.
	brought map[gitops.Hash]manifest.Merge
}

// archive reads the manifests in the close tags and at head, oldest sprint
// first. The notes name those that cannot be read.
func archive(ctx context.Context, repo *gitops.Repository, head gitops.Hash) (all []*closed, notes []string, err error) {
	read := func(commit gitops.Hash, folder, tag string) error {
		manifest, _, err := tags.Read(ctx, repo, commit, folder)
		if tags.IsRefusal(err) {
			notes = append(notes, fmt.Sprintf("A sprint was left out: in %s, %v.", commit.Short(), err))
			return nil
		}
		at := slices.IndexFunc(all, func(c *closed) bool { return c.Sprint == manifest.Sprint && c.Parent == manifest.Parent })
		if err == nil && at < 0 {
			all = append(all, &closed{Manifest: manifest, tag: tag, inHead: tag == ""})
		} else if err == nil && tag == "" {
			all[at].inHead = true
		}
		return err
	}
	found, err := tags.CloseTags(ctx, repo)
	for _, tag := range found {
		id, _ := tags.TaggedSprint(tag)
		if commit, missing := repo.Resolve(ctx, string(gitops.TagRef(tag))); missing == nil {
			err = errors.Join(err, read(commit, id.Folder(), tag))
		}
	}
	names, _ := fs.Glob(repo.Files(ctx, head), path.Join(sprints.ID("*").Folder(), manifest.FileName))
	for _, name := range names {
		err = errors.Join(err, read(head, path.Dir(name), ""))
	}
	for _, sprint := range all {
		err = errors.Join(err, sprint.trace(ctx, repo, head))
	}
	slices.SortStableFunc(all, func(a, b *closed) int { return a.Sprint.Compare(b.Sprint) })
	return all, notes, err
}

// trace finds out which of the sprint's merges brought in each commit.
func (c *closed) trace(ctx context.Context, repo *gitops.Repository, head gitops.Hash) error {
	commits, err := repo.Commits(ctx, gitops.Range{From: c.Base, To: c.Parent})
	if errors.Is(err, gitops.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	unclaimed := map[gitops.Hash][]gitops.Hash{}
	for _, commit := range commits {
		unclaimed[commit.Hash] = commit.Parents
	}
	// The sprint's own line of commits is in every lane, and belongs to none.
	for hash := c.Parent; len(unclaimed[hash]) > 0; {
		parent := unclaimed[hash][0]
		delete(unclaimed, hash)
		hash = parent
	}
	c.brought = map[gitops.Hash]manifest.Merge{}
	for _, merge := range c.Merges {
		c.brought[merge.Commit] = merge
		for reached := []gitops.Hash{merge.Work}; len(reached) > 0; reached = reached[1:] {
			if parents, ok := unclaimed[reached[0]]; ok {
				delete(unclaimed, reached[0])
				c.brought[reached[0]], reached = merge, append(reached, parents...)
			}
		}
	}
	c.merged, err = repo.IsAncestor(ctx, c.Parent, head)
	return err
}

// changed reports whether a commit changed a path against its first parent. It
// cannot be told, and is false, at the edge of a shallow clone.
func changed(ctx context.Context, repo *gitops.Repository, commit gitops.Hash, name string) (bool, error) {
	parent := commit + "^"
	_, err := repo.Entry(ctx, parent, ".")
	if err != nil {
		return false, ignoreMissing(err)
	}
	same, err := sameEntry(ctx, repo, parent, commit, name)
	return !same, err
}

func sameEntry(ctx context.Context, repo *gitops.Repository, a, b gitops.Hash, name string) (bool, error) {
	first, errFirst := repo.Entry(ctx, a, name)
	second, errSecond := repo.Entry(ctx, b, name)
	return first == second, errors.Join(ignoreMissing(errFirst), ignoreMissing(errSecond))
}

func ignoreMissing(err error) error {
	if errors.Is(err, gitops.ErrNotFound) {
		return nil
	}
	return err
}
