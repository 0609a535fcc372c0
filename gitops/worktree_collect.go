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
	if stderrHas(err, "packed-refs") && forceRemove(w.inGitDir("packed-refs")) == nil {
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
