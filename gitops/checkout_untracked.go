package gitops

import (
	"context"
	"strings"
)

// MainCheckout returns the top directory of the repository's main worktree. For
// a linked worktree of a bare repository, that is Root.
func (r *Repository) MainCheckout() string {
	if main, ok := strings.CutSuffix(r.CommonDir, "/.git"); ok && r.gitDir != r.CommonDir {
		return main
	}
	return r.Root
}

// UntrackedTop lists what git does not track in the checkout at dir, ignored or
// not. A directory with no tracked file is one entry, which ends in a slash.
// Unlike Untracked, it examines no tracked file and enters no such directory.
func UntrackedTop(ctx context.Context, dir string) ([]string, error) {
	return git(dir, "ls-files", "-z", "--others", "--directory").listed(ctx)
}
