package provenance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

// inquiry is the search behind one Explanation.
type inquiry struct {
	Explanation
	repo    *gitops.Repository
	head    gitops.Hash
	sprints []*closed
}

// Why explains a line of a file in the checkout, or with line 0 the whole file.
// The path is relative to the top of the repository. It reads the manifests as
// they are, and verifies nothing.
func Why(ctx context.Context, repo *gitops.Repository, path string, line int) (_ Explanation, err error) {
	q := &inquiry{Explanation: Explanation{Path: path, Line: line, Sources: []Source{}, Notes: []string{}}, repo: repo}
	if q.head, err = repo.Resolve(ctx, "HEAD"); errors.Is(err, gitops.ErrNotFound) {
		return Explanation{}, tags.Refuse("the checkout has no commit yet, so nothing in it comes from a sprint")
	} else if err != nil {
		return Explanation{}, err
	}
	var unread []string
	if q.sprints, unread, err = archive(ctx, repo, q.head); err != nil {
		return Explanation{}, fmt.Errorf("read the closed sprints: %w", err)
	}
	if line == 0 {
		err = q.explainFile(ctx)
	} else {
		err = q.explainLine(ctx)
	}
	if err != nil {
		return Explanation{}, err
	}
	for _, sprint := range q.sprints {
		if len(q.Sources) == 0 && sprint.brought == nil {
			q.note("This clone lacks the commits of %s, so that sprint cannot be ruled out: fetch the tag %s.", sprint.Sprint, sprint.Sprint.Tag())
		}
	}
	q.Notes = append(q.Notes, unread...)
	shallow, err := repo.Shallow(ctx)
	if shallow {
		q.note("This clone is shallow, so the answer may be incomplete: %s.", unshallow)
	}
	return q.Explanation, err
}

func (q *inquiry) note(format string, args ...any) {
	q.Notes = append(q.Notes, fmt.Sprintf(format, args...))
}

func (q *inquiry) onDisk() bool {
	_, err := os.Lstat(filepath.Join(q.repo.Root, q.Path))
	return err == nil
}

// explainFile lists each story that changed the file, with its last landing that did.
func (q *inquiry) explainFile(ctx context.Context) error {
	touched, err := q.repo.Touched(ctx, q.head, q.Path)
	if err != nil {
		return err
	}
	for _, sprint := range q.sprints {
		merges, err := q.mergesOfFile(ctx, sprint, touched)
		if err != nil {
			return err
		}
		for _, merge := range merges {
			q.Sources = append(q.Sources, sprint.source(&merge))
		}
		switch {
		case len(merges) > 0 && !sprint.merged && sprint.inHead:
			q.note("%s was squashed or rebased into this checkout, so its stories were read from its own commits.", sprint.Sprint)
		case len(merges) > 0 && !sprint.merged:
			q.note("This checkout does not contain %s.", sprint.Sprint)
		case sprint.brought == nil:
			if _, err := q.blameSquash(ctx, sprint, touched...); err != nil {
				return err
			}
		}
	}
	if len(q.Sources)+len(touched) == 0 && !q.onDisk() {
		return fmt.Errorf("there is no file %s in the checkout, in its history or in a closed sprint", q.Path)
	}
	return nil
}

// mergesOfFile also finds, by the commits that touched the file, the stories that knew it by an older name.
func (q *inquiry) mergesOfFile(ctx context.Context, sprint *closed, touched []gitops.Hash) ([]manifest.Merge, error) {
	var found []manifest.Merge
	for _, merge := range sprint.Merges {
		changes, err := changed(ctx, q.repo, merge.Commit, q.Path)
		if err != nil {
			return nil, err
		}
		changes = changes || slices.ContainsFunc(touched, func(commit gitops.Hash) bool { return sprint.brought[commit].Commit == merge.Commit })
		earlier := slices.IndexFunc(found, func(m manifest.Merge) bool { return m.Story != "" && m.Story == merge.Story })
		switch {
		case !changes:
		case earlier < 0:
			found = append(found, merge)
		case merge.Kind == manifest.Landing:
			found[earlier] = merge
		}
	}
	return found, nil
}

// blameSquash names a sprint whose own commits are gone, if one of these brought its manifest.
func (q *inquiry) blameSquash(ctx context.Context, sprint *closed, commits ...gitops.Hash) (bool, error) {
	for _, commit := range commits {
		if brought, err := changed(ctx, q.repo, commit, sprint.Sprint.Folder()+"/"+manifest.FileName); err != nil {
			return false, err
		} else if brought {
			q.Sources = append(q.Sources, sprint.source(nil))
			q.note("%s was squashed into %s, and this clone lacks its own commits, so the story cannot be told. "+
				"Fetch the tag %s, or read %s/stories.md.", sprint.Sprint, commit.Short(), sprint.Sprint.Tag(), sprint.Sprint.Folder())
			return true, nil
		}
	}
	return false, nil
}

const unshallow = "run `git fetch --unshallow --tags`"
