package gitops

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
)

// ErrDoesNotApply means that a commit's changes could not be put into a worktree.
var ErrDoesNotApply = errors.New("the changes do not apply")

// Checkout makes the worktree a full, detached checkout of commit, whatever state it
// is in, and runs no hook. Untracked and ignored files are deleted, except those in
// keep, and so is all that a job added to the repository.
func (w *Worktree) Checkout(ctx context.Context, commit Hash, keep Keep) error {
	err := w.recycle(ctx, commit, keep)
	if err != nil && ctx.Err() == nil {
		err = w.recreate(ctx, commit)
	}
	if stderrHas(err, "smudge filter", "filter-process") {
		// The cause is not wrapped, so that RetryOnPrune does not repeat the work.
		return fmt.Errorf("check out %s: a filter failed. For LFS, see that git-lfs is installed and that `git lfs fetch` works: %s", commit.Short(), errorText(err))
	} else if err != nil {
		return fmt.Errorf("check out %s in %s: %w", commit.Short(), w.Dir, err)
	}
	return nil
}

func (w *Worktree) recycle(ctx context.Context, commit Hash, keep Keep) error {
	found, err := w.inspect(keep)
	w.handed = handover{}
	if err := errors.Join(err, w.emptyRepository(ctx, commit, "modules", ownIndex, memoFile)); err != nil {
		return err
	}
	// Git only warns of what it could not remove, such as a submodule's files.
	warned, err := w.gitWithUserObjects(ownIndex, "checkout", "--quiet", "--force", "--detach", string(commit), "--").runForWarning(ctx)
	if err := errors.Join(err, w.exportLargeFiles()); err != nil {
		return err
	}
	if warned {
		found = leftovers{unmatched: true, keptIfIgnored: len(keep.Patterns) > 0}
	}
	if err := w.checkTreeExists(ctx, commit); err != nil {
		return err
	}
	if err := w.clean(ctx, found, keep); err != nil {
		return err
	}
	if err := w.shareHooks(); err != nil {
		return err
	}
	return w.handOver(commit, keep.Patterns)
}

func (w *Worktree) clean(ctx context.Context, found leftovers, keep Keep) (err error) {
	if found.unmatched {
		err = w.gitWithIndex(ownIndex, append([]string{"clean", "-qffdx"}, excluding(keep.Patterns)...)...).run(ctx)
	}
	if found.keptIfIgnored && err == nil {
		err = w.gitWithIndex(ownIndex, append([]string{"clean", "-qffd"}, excluding(keep.Unignored)...)...).run(ctx)
	}
	return err
}

// checkTreeExists fails if the commit's tree was pruned. Git 2.39 checks that out
// silently as an empty tree.
func (w *Worktree) checkTreeExists(ctx context.Context, commit Hash) error {
	index, err := os.Open(w.inGitDir(ownIndex))
	if err != nil {
		return err
	}
	defer index.Close()
	var header struct{ Signature, Version, Entries uint32 }
	if err := binary.Read(index, binary.BigEndian, &header); err != nil || header.Entries > 0 {
		return err
	}
	wanted, err := w.repo.ReadCommit(ctx, commit)
	if err != nil || wanted.Tree == emptyTree {
		return err
	}
	return fmt.Errorf("tree %s: %w", wanted.Tree.Short(), ErrNotFound)
}

func (w *Worktree) recreate(ctx context.Context, commit Hash) error {
	if err := w.wipe(ctx, commit); err != nil {
		return err
	}
	return w.recycle(ctx, commit, Keep{})
}

// Purge removes everything that a job can have made or changed, for a next job that
// must trust the files. If the index can still be trusted, it keeps the files of
// commit that are as git wrote them; otherwise it keeps none. Follow it with
// Checkout.
func (w *Worktree) Purge(ctx context.Context, commit Hash) error {
	if !w.indexTrusted() || pathExists(w.inGitDir("modules")) || w.hasStrayGitFiles() {
		return w.wipe(ctx, commit)
	}
	if err := w.Checkout(ctx, commit, Keep{}); err != nil {
		return err
	}
	// Git cleans nothing in a submodule's directory, even one that it never filled.
	entries, err := w.gitWithIndex(ownIndex, "ls-files", "-z", "--stage").listed(ctx)
	if err != nil || !slices.ContainsFunc(entries, isSubmodule) {
		return err
	}
	return w.wipe(ctx, commit)
}

// wipe deletes every file of the worktree and all that git remembers of them.
func (w *Worktree) wipe(ctx context.Context, commit Hash) error {
	w.handed = handover{}
	if err := errors.Join(w.emptyRepository(ctx, commit), RemoveAll(w.Dir), w.relink()); err != nil {
		return fmt.Errorf("wipe the worktree: %w", err)
	}
	return nil
}

// Apply puts a commit's changes into a fresh checkout, uncommitted and unstaged.
// After ErrDoesNotApply the worktree needs another Checkout.
func (w *Worktree) Apply(ctx context.Context, changes Hash) error {
	err := w.gitWithUserObjects(ownIndex, "cherry-pick", "--no-commit", string(changes)).run(ctx)
	if _, refused := errors.AsType[*Error](err); refused {
		return fmt.Errorf("%w: %w", ErrDoesNotApply, err)
	} else if err != nil {
		return err
	}
	return errors.Join(w.exportLargeFiles(), os.RemoveAll(w.inGitDir("MERGE_MSG")))
}

// Restore undoes what has happened to tracked files since Checkout and Apply.
func (w *Worktree) Restore(ctx context.Context) error {
	return w.gitWithUserObjects(ownIndex, "checkout-index", "--all", "--force", "--index").run(ctx)
}

// Tracked lists the files that Checkout and Apply put in place.
func (w *Worktree) Tracked(ctx context.Context) ([]string, error) {
	return w.gitWithIndex(ownIndex, "ls-files", "-z").listed(ctx)
}

// Untracked lists every other file, ignored or not, that matches none of the
// patterns. A directory with no tracked file is one entry, which ends in a slash.
func (w *Worktree) Untracked(ctx context.Context, except []string) ([]string, error) {
	args := []string{"ls-files", "-z", "--others", "--directory", "--no-empty-directory"}
	return w.gitWithIndex(ownIndex, append(args, excluding(except)...)...).listed(ctx)
}

// RemoveUntracked deletes paths that Untracked has just listed, read-only ones too.
func (w *Worktree) RemoveUntracked(paths []string) error {
	for _, path := range paths {
		if err := RemoveAll(filepath.Join(w.Dir, path)); err != nil {
			return err
		}
	}
	return nil
}

// Keep says which untracked files survive a Checkout, in patterns as in .gitignore.
type Keep struct {
	// Patterns keep only files that git ignores, since a name such as "target" can also
	// be that of a directory of sources.
	Patterns []string
	// Unignored are files that Patterns keep although git does not ignore them.
	Unignored []string
}

// Git alone decides what the patterns match. These methods only tell when it
// need not be asked, and each errs towards asking.

// mayMatch reports whether a pattern could match a file or directory of that name.
func (k Keep) mayMatch(name string) bool {
	return slices.ContainsFunc(k.Patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(path.Base(pattern)), strings.ToLower(name))
		// Git reads these special characters differently.
		return matches || strings.ContainsAny(pattern, `[?\ `)
	})
}

// names reports whether a pattern is that name, with or without slashes around it.
func (k Keep) names(name string) bool {
	return slices.ContainsFunc(k.Patterns, func(pattern string) bool { return strings.Trim(pattern, "/") == name })
}

// covers reports whether the patterns surely match the directory at a path from the top.
func (k Keep) covers(dir string) bool {
	negates := func(pattern string) bool { return strings.HasPrefix(pattern, "!") }
	return !slices.ContainsFunc(k.Patterns, negates) && slices.ContainsFunc(k.Patterns, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		return pattern == path.Base(dir) || pattern == PatternFor(dir)
	})
}

// exempts reports whether a path from the top is in Unignored. A directory's ends in a slash.
func (k Keep) exempts(path string) bool { return slices.Contains(k.Unignored, PatternFor(path)) }

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// PatternFor returns the pattern that matches one path and no other.
func PatternFor(path string) string {
	return "/" + patternEscaper.Replace(path)
}

func excluding(patterns []string) []string {
	return immutable.Map(patterns, func(pattern string) string { return "--exclude=" + pattern })
}

// handover is the moment at which Checkout left a worktree. Whatever is added to a
// directory, renamed in it or removed from it gives it a new change time, which no
// program can set. So an older directory holds only what git put there.
type handover struct {
	commit Hash
	// stamp is by the file system's clock, and at by the machine's.
	stamp, at time.Time
	// kept are patterns that match every untracked file that was left.
	kept []string
}

// handOver gives the job an index of its own, and records the time.
func (w *Worktree) handOver(commit Hash, kept []string) error {
	index := w.inGitDir("index")
	if err := copyIndex(w.inGitDir(ownIndex), index); err != nil {
		return err
	}
	// Files are stamped by a clock that ticks every few milliseconds, and what
	// git wrote has to lie in an earlier tick.
	for tries := 0; ; tries++ {
		w.handed = handover{commit: commit, stamp: changeTime(index), at: time.Now(), kept: kept}
		if tries == 10 || w.indexTrusted() {
			return nil
		}
		time.Sleep(time.Millisecond)
		_ = os.Chmod(index, 0o644)
	}
}

// Commit returns what this process last checked out here, if anything.
func (w *Worktree) Commit() Hash { return w.handed.commit }

// indexTrusted reports whether our own index is the one that Checkout left.
func (w *Worktree) indexTrusted() bool {
	// A clock that was set back would make new changes look old.
	now := time.Now()
	setBack := now.Round(0).Sub(w.handed.at.Round(0)) < now.Sub(w.handed.at)-time.Millisecond
	return !setBack && w.handed.follows(changeTime(w.inGitDir(ownIndex)))
}

// follows reports whether the handover came after that change time.
func (h handover) follows(changed time.Time) bool {
	return !changed.IsZero() && changed.Before(h.stamp)
}

// hasStrayGitFiles reports whether the job may have left a .git, which git clean
// skips, or attributes, which would change what a checkout writes.
func (w *Worktree) hasStrayGitFiles() (found bool) {
	err := filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		switch strings.ToLower(entry.Name()) {
		case ".git":
			found = found || path != w.link()
		case ".gitattributes":
			found = found || !w.handed.follows(changeTime(path))
		}
		return nil
	})
	return found || err != nil
}

// listing is the names of the directories in a directory, and of the other files
// that may be kept, as of its change time.
type listing struct {
	changed     time.Time
	dirs, files []string
}

// leftovers is what git clean may have to remove.
type leftovers struct {
	// unmatched is anything that Keep.Patterns do not match.
	unmatched bool
	// keptIfIgnored is anything that they match, and that stays only if git ignores it.
	keptIfIgnored bool
}

// inspection goes over a worktree's directories, and reads only those that have changed.
type inspection struct {
	leftovers
	top         string
	since       handover
	keep        Keep
	known, seen map[string]listing
}

// inspect does what git clean does not: it makes directories writable, and removes
// sockets, pipes and a repository that was started in a tracked directory. It
// reports what can be left for git clean.
func (w *Worktree) inspect(keep Keep) (leftovers, error) {
	if entries, err := os.ReadDir(w.Dir); err == nil && len(entries) == 1 && w.Intact() {
		return leftovers{}, nil
	}
	if !w.indexTrusted() {
		w.handed, w.listings = handover{}, nil
	}
	in := inspection{top: w.Dir, since: w.handed, keep: keep, known: w.listings, seen: make(map[string]listing, len(w.listings))}
	if !slices.Equal(w.handed.kept, keep.Patterns) {
		in.known, in.unmatched = nil, len(w.handed.kept) > 0
	}
	err := in.visit("")
	w.listings = in.seen
	return in.leftovers, err
}

// visit inspects the directory at a path from the top.
func (in *inspection) visit(rel string) (err error) {
	dir := filepath.Join(in.top, rel)
	now := listing{changed: changeTime(dir)}
	old := in.since.follows(now.changed)
	if known := in.known[rel]; old && known.changed.Equal(now.changed) {
		now = known
	} else if now.dirs, now.files, err = fixDir(dir, in.keep); err != nil {
		return err
	}
	in.unmatched = in.unmatched || !old
	if old {
		in.seen[rel] = now
	}
	for _, name := range now.files {
		in.keptIfIgnored = in.keptIfIgnored || !in.keep.exempts(path.Join(rel, name))
	}
	for _, name := range now.dirs {
		inner := path.Join(rel, name)
		in.keptIfIgnored = in.keptIfIgnored || in.keep.mayMatch(name) && !in.keep.exempts(inner+"/")
		if in.keep.names(name) {
			// It is not read, so it may have changed.
			in.unmatched = in.unmatched || !in.keep.covers(inner)
		} else if err := in.visit(inner); err != nil {
			return err
		}
	}
	return nil
}

// fixDir makes dir writable, removes its sockets, pipes and .git directory, and
// returns its subdirectories and the files that may be kept.
func fixDir(dir string, keep Keep) (dirs, files []string, err error) {
	grantOwner(dir, 0o700)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		switch {
		case entry.Type()&(fs.ModeSocket|fs.ModeNamedPipe) != 0, entry.IsDir() && entry.Name() == ".git":
			err = errors.Join(err, RemoveAll(filepath.Join(dir, entry.Name())))
		case entry.IsDir():
			dirs = append(dirs, entry.Name())
		case keep.mayMatch(entry.Name()):
			files = append(files, entry.Name())
		}
	}
	return dirs, files, err
}
