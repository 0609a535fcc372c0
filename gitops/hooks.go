package gitops

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// HooksDir returns the folder in the user's checkout that a relative
// core.hooksPath names, or "" if there is none. Git looks for such a folder in
// each worktree, and where it is untracked, silently runs no hook.
func (r *Repository) HooksDir(ctx context.Context) (string, error) {
	path, err := r.git("config", "--type=path", "--default=", "--get", "core.hooksPath").text(ctx)
	if err != nil || path == "" || filepath.IsAbs(path) || !pathExists(filepath.Join(r.Root, path)) {
		return "", err
	}
	return filepath.Join(r.Root, path), nil
}

// CommitHooks returns the names of the hooks that can refuse a commit.
func (r *Repository) CommitHooks(ctx context.Context) ([]string, error) {
	return r.installedHooks(ctx, "pre-commit", "prepare-commit-msg", "commit-msg")
}

// installedHooks returns those of the named hooks that git would run.
func (r *Repository) installedHooks(ctx context.Context, names ...string) ([]string, error) {
	dir, err := r.git("rev-parse", "--path-format=absolute", "--git-path", "hooks").text(ctx)
	if err != nil {
		return nil, fmt.Errorf("find the hooks: %w", err)
	}
	return slices.DeleteFunc(names, func(hook string) bool {
		info, err := os.Stat(filepath.Join(dir, hook))
		return err != nil || info.Mode()&0o111 == 0
	}), nil
}
