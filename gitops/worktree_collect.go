package gitops

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/atomicfile"
)

// ErrDamaged means that a job left the worktree's repository in a state in which its
// commits cannot be read.
var ErrDamaged = errors.New("the worktree's repository is damaged")

// Work is what a job left in the worktree's repository.
type Work struct {
	Head Position
	// Tip is where the job's branch points, or empty if that is gone.
	Tip Hash
	// Branches are the others that it made or moved.
	Branches map[string]Hash
	// Stashes has the newest first.
	Stashes []Hash
}

// Collect copies the job's commits, with their LFS files, into the user's
// repository. It moves no ref: put the commits to keep on refs, and then call
// ProtectFromPrune.
func (w *Worktree) Collect(ctx context.Context, branch string) (Work, error) {
	pinned, err := w.pinned(ctx)
	if err != nil {
		return Work{}, err
	}
	work, err := w.findWork(ctx, branch, pinned.all())
	// Git refuses to work with a broken packed-refs, which mostly holds our copies of the user's.
	if stderrHas(err, "packed-refs") && RemoveAll(w.inGitDir("packed-refs")) == nil {
		work, err = w.findWork(ctx, branch, pinned.all())
	}
	if err != nil {
		return Work{}, damaged(err)
	}
	tips := slices.Concat([]Hash{work.Head.Commit, work.Tip}, work.Stashes, slices.Collect(maps.Values(work.Branches)))
	return work, w.export(ctx, tips, pinned.all())
}

// Peek returns where the job's branch points, or "", and copies its commits into the
// user's repository, on no ref. Another process may be holding the worktree.
func (w *Worktree) Peek(ctx context.Context, branch string) (Hash, error) {
	pinned, err := w.pinned(ctx)
	if err != nil {
		return "", err
	}
	refs, err := w.refs(ctx, string(BranchRef(branch)))
	if err != nil {
		return "", err
	}
	tip := refs[BranchRef(branch)]
	return tip, w.exportCommits(ctx, []Hash{tip}, pinned.all())
}

func (w *Worktree) findWork(ctx context.Context, branch string, pinned []Hash) (work Work, err error) {
	if work.Head, err = w.position(ctx); err != nil {
		return work, err
	}
	refs, err := w.refs(ctx, "refs/heads", "refs/stash")
	if err != nil {
		return work, err
	}
	work.Tip = refs[BranchRef(branch)]
	work.Branches = map[string]Hash{}
	for ref, tip := range refs {
		if name, isBranch := strings.CutPrefix(string(ref), "refs/heads/"); isBranch && name != branch && !slices.Contains(pinned, tip) {
			work.Branches[name] = tip
		}
	}
	if refs["refs/stash"] == "" {
		return work, nil
	}
	stashes, err := w.git("rev-list", "--walk-reflogs", "refs/stash", "--").text(ctx)
	work.Stashes = splitHashes(stashes)
	return work, err
}

// refs returns the worktree's own refs that match one of git's patterns.
func (w *Worktree) refs(ctx context.Context, patterns ...string) (map[Ref]Hash, error) {
	listing, err := w.git(forEachRef(patterns)...).text(ctx)
	return parseRefs(listing, nil), err
}

// damaged flattens the failure of a git that read the worktree's repository, so that RetryOnPrune does not repeat it.
func damaged(err error) error {
	if exited(err, 128) {
		return fmt.Errorf("%w: %s", ErrDamaged, errorText(err))
	}
	return err
}

// export copies to the user's repository what the tips reach and the known commits do not, and the LFS files.
func (w *Worktree) export(ctx context.Context, tips, known []Hash) error {
	if err := w.exportLargeFiles(); err != nil {
		return fmt.Errorf("copy the LFS files: %w", err)
	}
	return w.exportCommits(ctx, tips, known)
}

func (w *Worktree) exportCommits(ctx context.Context, tips, known []Hash) error {
	tips = slices.DeleteFunc(tips, func(tip Hash) bool { return tip == "" || slices.Contains(known, tip) })
	if len(tips) == 0 {
		return nil
	}
	pack := w.git("pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset")
	var storeErr error
	err := pack.withLines(revisions(tips, known)).stream(ctx, func(out *bufio.Reader) error {
		storeErr = w.repo.receive(ctx, out)
		// If both fail, the error of pack-objects is the cause.
		_, err := io.Copy(io.Discard, out)
		return err
	})
	return cmp.Or(damaged(err), storeErr)
}

// receive stores a pack: as loose objects, unless it has many.
func (r *Repository) receive(ctx context.Context, pack *bufio.Reader) error {
	const countAt, headerSize = 8, 12
	header, err := pack.Peek(headerSize)
	if err != nil {
		return fmt.Errorf("read the pack: %w", err)
	}
	cmd := r.git("unpack-objects", "-q")
	if binary.BigEndian.Uint32(header[countAt:]) > maxLooseObjects {
		cmd = r.git("index-pack", "--stdin")
	}
	cmd.stdin = pack
	return cmd.run(ctx)
}

// revisions selects what the tips reach and the known commits do not.
func revisions(tips, known []Hash) []string {
	var names []string
	for _, tip := range tips {
		names = append(names, string(tip))
	}
	for _, commit := range known {
		names = append(names, "^"+string(commit))
	}
	return names
}

// ProtectFromPrune is [Repository.ProtectFromPrune] for commits that came from the worktree, with all their new history.
func (w *Worktree) ProtectFromPrune(ctx context.Context, commits ...Hash) error {
	pinned, err := w.pinned(ctx)
	if err != nil || len(commits) == 0 {
		return err
	}
	return w.repo.protect(ctx, commits[0], revisions(commits, pinned.all())...)
}

// Position is the state of a worktree's HEAD.
type Position struct {
	// Commit is empty on a branch that has none.
	Commit Hash
	// Branch is empty where HEAD is detached or Commit is empty.
	Branch string
	// Unfinished names an operation that is half done, such as "rebase".
	Unfinished string
}

// operationMarkers are the files by which git knows what is half done.
var operationMarkers = []struct{ file, operation string }{
	{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
}

// position returns where the job left HEAD.
func (w *Worktree) position(ctx context.Context) (Position, error) {
	var at Position
	for _, marker := range operationMarkers {
		if pathExists(w.inGitDir(marker.file)) {
			at.Unfinished = marker.operation
			break
		}
	}
	out, err := w.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--").text(ctx)
	if exited(err, 128) {
		return at, nil
	} else if err != nil {
		return at, err
	}
	lines := strings.Split(out, "\n")
	at.Commit = Hash(lines[0])
	if name, ok := strings.CutPrefix(lines[1], "refs/heads/"); ok {
		at.Branch = name
	}
	return at, nil
}

// StartBranch puts a branch at HEAD and switches to it.
func (w *Worktree) StartBranch(ctx context.Context, name string) error {
	return w.git("switch", "--quiet", "--no-track", "--force-create="+name).run(ctx)
}

// exportLargeFiles copies the LFS files that were added or downloaded here to the
// user's store. In the other direction, git-lfs follows the borrowed objects by itself.
//
// A checkout cannot be given the user's store as lfs.storage: git-lfs would use that
// as the store of a remote on this machine too.
func (w *Worktree) exportLargeFiles() error {
	store := w.inGitDir("lfs/objects")
	if !pathExists(store) {
		return nil
	}
	return fs.WalkDir(os.DirFS(store), ".", func(name string, entry fs.DirEntry, err error) error {
		target := filepath.Join(w.settings.lfsStorage, "objects", name)
		if err != nil || !entry.Type().IsRegular() || pathExists(target) {
			return err
		}
		return copyAtomically(filepath.Join(store, name), target)
	})
}

// copyAtomically makes a copy that is either complete and on the disk, or not there.
func copyAtomically(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := makeDir(filepath.Dir(to)); err != nil {
		return err
	}
	return atomicfile.WriteSynced(to, source, 0o644)
}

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
		grantOwnerBelow(w.Dir, 0o400)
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
