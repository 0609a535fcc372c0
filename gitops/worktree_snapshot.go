package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const snapshotIndex = "scrum-snapshot"

// SnapshotOptions say which of a worktree's files make up a snapshot.
type SnapshotOptions struct {
	// Base is the commit whose tree the files are compared with.
	Base Hash
	// Except are patterns of untracked files to leave out, as ignored ones are.
	Except []string
	// KeepMissing takes a file that is gone for unchanged.
	KeepMissing bool
}

// Snapshot is a worktree's files as a tree.
type Snapshot struct {
	// Tree is empty if the files are those of the base.
	Tree Hash
	// Conflicted means that the borrower's index has unresolved conflicts.
	Conflicted bool
	// Nested lists the changed submodules and the other repositories in the
	// worktree, whose files a tree cannot hold.
	Nested []string
}

// Snapshot stores the files as they are on disk, staged or not. It changes
// neither them, unless to make them readable, nor the borrower's index.
func (w *Worktree) Snapshot(ctx context.Context, opts SnapshotOptions) (Snapshot, error) {
	snapshot, err := w.snapshot(ctx, opts, ownIndex)
	if err != nil {
		w.makeReadable()
		snapshot, err = w.snapshot(ctx, opts, "no-index")
	}
	if err != nil {
		return Snapshot{}, fmt.Errorf("store the files of %s: %w", w.Dir, err)
	}
	return snapshot, nil
}

// snapshot starts from an index that spares it reading the unchanged files.
func (w *Worktree) snapshot(ctx context.Context, opts SnapshotOptions, from string) (Snapshot, error) {
	if err := os.RemoveAll(w.inGitDir(snapshotIndex + ".lock")); err != nil {
		return Snapshot{}, err
	}
	if err := copyIndex(w.inGitDir(from), w.inGitDir(snapshotIndex)); err != nil {
		return Snapshot{}, err
	}
	if err := w.gitWith(snapshotIndex, "read-tree", "--reset", string(opts.Base)).run(ctx); err != nil {
		return Snapshot{}, err
	}
	files, nested, err := w.changedFiles(ctx, opts)
	if err != nil || len(files) == 0 {
		return Snapshot{Nested: nested}, err
	}
	add := w.gitWith(snapshotIndex, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	add.config = append(slices.Clip(add.config), "core.safecrlf=false")
	add.stdin = strings.NewReader(strings.Join(files, "\x00") + "\x00")
	if err := add.run(ctx); err != nil {
		return Snapshot{}, err
	}
	tree, err := w.gitWith(snapshotIndex, "write-tree").text(ctx)
	// An index that git cannot read tells of no conflict.
	unmerged, _ := w.git("ls-files", "--unmerged").bytes(ctx)
	return Snapshot{Tree: Hash(tree), Conflicted: len(unmerged) > 0, Nested: nested}, err
}

// changedFiles lists tracked files before new ones, so that a file which became
// a folder is removed before its contents are added.
func (w *Worktree) changedFiles(ctx context.Context, opts SnapshotOptions) (files, nested []string, err error) {
	args := []string{"ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard"}
	entries, err := w.gitWith(snapshotIndex, append(args, excluding(opts.Except)...)...).listed(ctx)
	if err != nil {
		return nil, nil, err
	}
	var added []string
	for _, entry := range entries {
		tag, path, _ := strings.Cut(entry, " ")
		switch {
		case pathExists(filepath.Join(w.Dir, path, ".git")):
			nested = append(nested, strings.TrimSuffix(path, "/"))
		case tag == "?":
			added = append(added, path)
		case !opts.KeepMissing || pathExists(filepath.Join(w.Dir, path)):
			files = append(files, path)
		}
	}
	nested = append(nested, w.changedSubmodules(ctx)...)
	slices.Sort(nested)
	return append(files, added...), slices.Compact(nested), nil
}

// changedSubmodules lists those with uncommitted changes. One that is broken
// must not keep the other files from being stored.
func (w *Worktree) changedSubmodules(ctx context.Context) []string {
	if !pathExists(filepath.Join(w.Dir, ".gitmodules")) {
		return nil
	}
	paths, _ := w.gitWith(snapshotIndex, "diff-files", "-z", "--name-only", "--ignore-submodules=none").listed(ctx)
	return slices.DeleteFunc(paths, func(path string) bool { return !pathExists(filepath.Join(w.Dir, path, ".git")) })
}

func (w *Worktree) makeReadable() {
	_ = filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			grantOwner(path, entry, 0o700)
		case entry.Type().IsRegular():
			grantOwner(path, entry, 0o400)
		}
		return nil
	})
}
