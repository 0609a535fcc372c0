// Package product tells a commit's product from the sprint documents in it.
// Checks and audits see only the product, so that a document never trips a
// linter, and committing one invalidates no result.
package product

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/lessons"
)

const documents = "sprints"

// Tree returns the tree of a commit or a tree, less sprints/sprint-*/ and the lessons.
func Tree(ctx context.Context, repo *gitops.Repository, treeish gitops.Hash) (gitops.Hash, error) {
	edits, err := removals(repo.Files(ctx, treeish))
	if err != nil {
		return "", fmt.Errorf("find the sprint documents in %s: %w", treeish.Short(), err)
	}
	return repo.EditTree(ctx, treeish, edits)
}

func removals(files fs.FS) ([]gitops.Edit, error) {
	edits := []gitops.Edit{{Path: lessons.Path, Remove: true}}
	if info, err := fs.Stat(files, documents); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return edits, nil
	}
	entries, err := fs.ReadDir(files, documents)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), "sprint-") {
			edits = append(edits, gitops.Edit{Path: path.Join(documents, entry.Name()), Remove: true})
		}
	}
	return edits, err
}

// Commit returns a throwaway commit of a product tree for checks to run on. It
// has a parent, so that a build which reads the history still works.
func Commit(ctx context.Context, repo *gitops.Repository, tree, parent gitops.Hash) (gitops.Hash, error) {
	return repo.CommitTree(ctx, gitops.CommitOptions{
		Tree: tree, Parents: []gitops.Hash{parent}, Message: "The product without the sprint's documents\n", Scratch: true,
	})
}

// Merge merges two commits. Every sprint appends to the lessons, so those are merged as a union and never conflict.
func Merge(ctx context.Context, repo *gitops.Repository, ours, theirs gitops.Hash) (gitops.Merged, error) {
	return repo.Merge(ctx, ours, theirs, lessons.Path)
}
