// Package gitops reads and writes a git repository, and knows nothing of
// sprints. The git binary does every write; go-git decodes what is read.
package gitops

import (
	"context"
	"strings"

	"github.com/scrum-cli/scrum/sprints/oid"
)

// Hash is the id of a git object.
type Hash = oid.Hash

// Ref is the full name of a reference, as in "refs/heads/main".
type Ref string

// BranchRef returns the ref of a local branch.
func BranchRef(name string) Ref { return Ref("refs/heads/" + name) }

// TagRef returns the ref of a tag.
func TagRef(name string) Ref { return Ref("refs/tags/" + name) }

// Repository is a git repository, as seen from the user's checkout. It is safe
// for concurrent use, and never changes that checkout's files, index or HEAD.
type Repository struct {
	// Root is the top folder of the checkout.
	Root string
	// CommonDir is the git directory that all worktrees share.
	CommonDir string
}

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repository, error) {
	out, err := git(dir, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir").text(ctx)
	if err != nil {
		return nil, err
	}
	root, common, _ := strings.Cut(out, "\n")
	return &Repository{Root: root, CommonDir: common}, nil
}

// Close ends the processes that the repository keeps running.
func (r *Repository) Close() error { return nil }

func (r *Repository) git(args ...string) command {
	return git(r.Root, args...)
}
