package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrConflicts means that the user's checkout has conflicts that are not resolved yet.
var ErrConflicts = errors.New("the checkout has unresolved conflicts")

// Snapshot stores the user's checkout as a tree: its tracked files as they are on disk, and
// the untracked ones that are neither ignored nor match one of the patterns. It works on a
// copy of the index, runs no hook, and moves no ref.
func (r *Repository) Snapshot(ctx context.Context, except []string) (Hash, error) {
	dir, err := os.MkdirTemp("", "scrum-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	if err := copyIndex(filepath.Join(r.gitDir, "index"), index); err != nil {
		return "", fmt.Errorf("copy the index: %w", err)
	}
	git := func(args ...string) command {
		cmd := r.git(args...)
		// A split index would be written to the git directory.
		cmd.config = []string{noHooks, "core.splitIndex=false", "core.safecrlf=false"}
		cmd.env = []string{"GIT_INDEX_FILE=" + index}
		return cmd
	}

	if unmerged, err := git("ls-files", "--unmerged").bytes(ctx); err != nil {
		return "", err
	} else if len(unmerged) > 0 {
		return "", ErrConflicts
	}
	if err := git("add", "--update").run(ctx); err != nil {
		return "", err
	}
	untracked, err := git(append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, excluding(except)...)...).listed(ctx)
	if err != nil {
		return "", err
	}
	// Git lists another repository, such as an agent's worktree, as a directory.
	untracked = slices.DeleteFunc(untracked, func(path string) bool { return strings.HasSuffix(path, "/") })
	if len(untracked) > 0 {
		add := git("update-index", "--add", "--replace", "-z", "--stdin")
		add.stdin = strings.NewReader(strings.Join(untracked, "\x00") + "\x00")
		if err := add.run(ctx); err != nil {
			return "", err
		}
	}
	tree, err := git("write-tree").text(ctx)
	return Hash(tree), err
}

// Merging returns the commits that a merge in progress brings into the user's checkout.
func (r *Repository) Merging() []Hash {
	return splitHashes(readTrimmed(filepath.Join(r.gitDir, "MERGE_HEAD")))
}
