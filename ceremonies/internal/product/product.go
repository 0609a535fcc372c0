// Package product tells a commit's product from a sprint's record. The two share
// a commit only in the record itself, and on a branch that has closed under
// `record: branch`.
package product

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Of returns the product tree of a commit or a tree, for a sprint.
func Of(ctx context.Context, repo *gitops.Repository, state sprints.State, treeish gitops.Hash) (gitops.Hash, error) {
	return Tree(ctx, repo, treeish, state.Rules.RecordPaths(state.ID))
}

// Tree returns the tree of a commit or a tree, less the paths of [sprints.Rules.RecordPaths].
func Tree(ctx context.Context, repo *gitops.Repository, treeish gitops.Hash, record []string) (gitops.Hash, error) {
	var edits []gitops.Edit
	for _, pattern := range record {
		paths, err := fs.Glob(repo.Files(ctx, treeish), pattern)
		if err != nil {
			return "", fmt.Errorf("find the record in %s: %w", treeish.Short(), err)
		}
		for _, path := range paths {
			// A wildcard stands for sprints' directories, and a file beside them is the project's.
			if entry, err := repo.Entry(ctx, treeish, path); err != nil {
				return "", err
			} else if path == pattern || entry.Mode == gitops.Directory {
				edits = append(edits, gitops.Edit{Path: path, Remove: true})
			}
		}
	}
	return repo.EditTree(ctx, treeish, edits)
}

// Commit returns a commit of a tree for checks to run on: the given one if it has
// that tree, or else a throwaway child, so that a build which reads the history works.
func Commit(ctx context.Context, repo *gitops.Repository, tree, of gitops.Hash) (gitops.Hash, error) {
	if commit, err := repo.ReadCommit(ctx, of); err != nil || commit.Tree == tree {
		return of, err
	}
	return repo.CommitTree(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{of}, Message: "A tree to check\n", Scratch: true})
}
