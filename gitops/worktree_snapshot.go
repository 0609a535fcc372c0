package gitops

import (
	"cmp"
	"context"
	"errors"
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
	// Base is the commit whose tree the files are compared with, and Start the one that was checked out.
	Base, Start Hash
	// Except are patterns of untracked files to leave out, as ignored ones are.
	Except []string
	// KeepMissing treats a missing file as unchanged.
	KeepMissing bool
}

// Snapshot is a worktree's files as a tree.
type Snapshot struct {
	// Tree is empty if the files are those of the base.
	Tree Hash
	// Conflicted means that the job's index has unresolved conflicts.
	Conflicted bool
	// Nested is the work in submodules and other repositories inside the
	// worktree, whose files the tree cannot hold.
	Nested []NestedWork
}

// Snapshot stores the files as they are on disk, staged or not, in the user's
// repository. It changes neither them, unless to make them readable, nor the job's
// index. Call it after Collect.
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

// snapshot starts from an index that lets it skip reading the unchanged files.
func (w *Worktree) snapshot(ctx context.Context, opts SnapshotOptions, from string) (Snapshot, error) {
	if err := os.RemoveAll(w.inGitDir(snapshotIndex + ".lock")); err != nil {
		return Snapshot{}, err
	}
	if err := copyIndex(w.inGitDir(from), w.inGitDir(snapshotIndex)); err != nil {
		return Snapshot{}, err
	}
	if err := w.gitWithUserObjects(snapshotIndex, "read-tree", "--reset", string(cmp.Or(opts.Base, emptyTree))).run(ctx); err != nil {
		return Snapshot{}, err
	}
	found, err := w.changedFiles(ctx, opts)
	if err != nil {
		return Snapshot{}, err
	}
	nested, moved := w.collectNested(ctx, opts, found.nested)
	found.written = append(found.written, moved...)
	if len(found.gone)+len(found.written) == 0 {
		return Snapshot{Nested: nested}, nil
	}
	if err := w.stage(ctx, found.gone, "--force-remove"); err != nil {
		return Snapshot{}, err
	}
	if err := w.stage(ctx, found.written, "--add", "--replace"); err != nil {
		return Snapshot{}, err
	}
	tree, err := w.gitWithUserObjects(snapshotIndex, "write-tree").text(ctx)
	// An unreadable index counts as having no conflicts.
	unmerged, _ := w.git("ls-files", "--unmerged").bytes(ctx)
	return Snapshot{Tree: Hash(tree), Conflicted: len(unmerged) > 0, Nested: nested}, err
}

func (w *Worktree) stage(ctx context.Context, paths []string, how ...string) error {
	if len(paths) == 0 {
		return nil
	}
	c := w.gitWithUserObjects(snapshotIndex, slices.Concat([]string{"update-index"}, how, []string{"-z", "--stdin"})...)
	c.config = append(slices.Clip(c.config), "core.safecrlf=false")
	if !w.nested {
		c.config = append(c.config, "lfs.storage="+w.settings.lfsStorage)
	}
	c.stdin = strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	return c.run(ctx)
}

// worktreeChanges classifies the paths that differ from the snapshot's index. Some
// of them would make git add fail.
type worktreeChanges struct{ written, gone, nested []string }

func (w *Worktree) changedFiles(ctx context.Context, opts SnapshotOptions) (found worktreeChanges, err error) {
	args := []string{"ls-files", "-z", "--modified", "--others", "--exclude-standard"}
	paths, err := w.gitWithIndex(snapshotIndex, append(args, excluding(opts.Except)...)...).listed(ctx)
	if err != nil {
		return found, err
	}
	for _, path := range paths {
		switch {
		case w.storable(path):
			found.written = append(found.written, path)
		case pathExists(filepath.Join(w.Dir, path, ".git")):
			found.nested = append(found.nested, strings.TrimSuffix(path, "/"))
		case !opts.KeepMissing:
			found.gone = append(found.gone, path)
		}
	}
	found.nested = append(found.nested, w.changedSubmodules(ctx)...)
	return found, nil
}

// storable reports whether a path is a file or a link, and is not below a link.
func (w *Worktree) storable(path string) bool {
	path = filepath.Join(w.Dir, path)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrPermission) {
		return true // it exists, so let git report the error
	} else if err != nil || info.Mode().Type()&^fs.ModeSymlink != 0 {
		return false
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return err == nil && dir == filepath.Dir(path)
}

// changedSubmodules lists the submodules with uncommitted changes. One that is
// broken must not keep the other files from being stored.
func (w *Worktree) changedSubmodules(ctx context.Context) []string {
	if !pathExists(filepath.Join(w.Dir, ".gitmodules")) {
		return nil
	}
	paths, _ := w.gitWithIndex(snapshotIndex, "diff-files", "-z", "--name-only", "--ignore-submodules=none").listed(ctx)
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
