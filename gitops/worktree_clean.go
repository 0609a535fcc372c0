package gitops

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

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
	args := make([]string, len(patterns))
	for i, pattern := range patterns {
		args[i] = "--exclude=" + pattern
	}
	return args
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
	if info, err := os.Lstat(dir); err == nil {
		grantOwner(dir, fs.FileInfoToDirEntry(info), 0o700)
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		switch {
		case entry.Type()&(fs.ModeSocket|fs.ModeNamedPipe) != 0, entry.IsDir() && entry.Name() == ".git":
			err = errors.Join(err, forceRemove(filepath.Join(dir, entry.Name())))
		case entry.IsDir():
			dirs = append(dirs, entry.Name())
		case keep.mayMatch(entry.Name()):
			files = append(files, entry.Name())
		}
	}
	return dirs, files, err
}
