package gitops

import (
	"context"
	"path/filepath"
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

// SubmoduleCheckouts returns the top directories of the submodules that are
// checked out in the checkout at dir, at any depth.
func SubmoduleCheckouts(ctx context.Context, dir string) ([]string, error) {
	if !pathExists(filepath.Join(dir, ".gitmodules")) {
		return nil, nil
	}
	paths, err := submodulePaths(ctx, git(dir, "config", "-z", "--file=.gitmodules", "--get-regexp", submodulePathKeys))
	if err != nil {
		return nil, err
	}
	var checkouts []string
	for _, path := range paths {
		top := filepath.Join(dir, path)
		// A path that leads back to dir would be followed without end.
		resolved, _ := filepath.EvalSymlinks(top)
		if !strings.HasPrefix(resolved, dir+"/") || !pathExists(filepath.Join(top, ".git")) {
			continue
		}
		inner, err := SubmoduleCheckouts(ctx, resolved)
		if err != nil {
			return nil, err
		}
		checkouts = append(append(checkouts, resolved), inner...)
	}
	return checkouts, nil
}
