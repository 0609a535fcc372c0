package gitops

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// hooksDir returns where the user's checkout has its hooks.
func (r *Repository) hooksDir(ctx context.Context) (string, error) {
	dir, err := r.git("rev-parse", "--path-format=absolute", "--git-path", "hooks").text(ctx)
	if err != nil {
		return "", fmt.Errorf("find the hooks: %w", err)
	}
	return dir, nil
}

// CommitHooks returns the names of the hooks that can refuse a commit.
func (r *Repository) CommitHooks(ctx context.Context) ([]string, error) {
	return r.installedHooks(ctx, "pre-commit", "prepare-commit-msg", "commit-msg")
}

// installedHooks returns those of the named hooks that git would run.
func (r *Repository) installedHooks(ctx context.Context, names ...string) ([]string, error) {
	dir, err := r.hooksDir(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(hook string) bool {
		info, err := os.Stat(filepath.Join(dir, hook))
		return err != nil || info.Mode()&0o111 == 0
	}), nil
}
