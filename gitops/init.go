package gitops

import (
	"context"
	"maps"
	"slices"
)

// Init makes the folder a repository on the branch main, with settings of its
// own and none of the user's template files.
func Init(ctx context.Context, dir string, settings map[string]string) error {
	if err := git(dir, "init", "--quiet", "--template=", "--object-format=sha1", "--initial-branch=main").run(ctx); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if err := git(dir, "config", "--local", "--", key, settings[key]).run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// InRepository reports whether dir is inside a checkout or a git directory.
func InRepository(ctx context.Context, dir string) bool {
	err := git(dir, "rev-parse", "--git-dir").run(ctx)
	return err == nil || complained(err, "dubious ownership")
}

// CommitAll commits every change in the checkout at dir, if there is any. It
// moves HEAD and the index, so it is never for a checkout of the user's.
func CommitAll(ctx context.Context, dir, message string) error {
	if err := git(dir, "add", "--all").run(ctx); err != nil {
		return err
	}
	if err := git(dir, "diff", "--cached", "--quiet").run(ctx); !exited(err, 1) {
		return err
	}
	return git(dir, "commit", "--quiet", "--message", message).run(ctx)
}
