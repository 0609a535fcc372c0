// Package instructions gives agents the base's instructions. It reads the project's
// conventions for their prompts, and keeps a change from instructing those who judge it:
// in a worktree it puts back the base's version of every file that an agent's CLI obeys.
//
// No other file is touched, and neither are HEAD and the index, so the product
// runs as it was committed, and a diff of the commits shows all of the change.
package instructions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/scrum-cli/scrum/gitops"
)

// Worktree is a checkout of a commit that is to be judged.
type Worktree struct {
	Repo         *gitops.Repository
	Dir          string
	Base, Commit gitops.Hash
	// Globs match the paths that a CLI obeys.
	Globs []string
	// Foreign reports whether an untracked path is the user's own, or holds dependencies.
	Foreign func(path string) bool
}

// Reset puts the base's instructions in the worktree, and reports whether any differed.
func Reset(ctx context.Context, w Worktree) (differed bool, err error) {
	changes, err := w.Repo.Changes(ctx, w.Base, w.Commit)
	if err != nil {
		return false, err
	}
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return false, err
	}
	defer root.Close()
	r := resetter{Worktree: w, root: root, base: w.Repo.Files(ctx, w.Base), commit: w.Repo.Files(ctx, w.Commit), changed: map[string]bool{}}
	for _, change := range changes {
		r.changed[change.Path] = true
	}
	stale, err := r.stale()
	if err != nil {
		return false, err
	}
	// All go first, since a file of the base's may belong where the change has a directory.
	for _, name := range stale {
		if !r.blocked(name) {
			err = errors.Join(err, root.RemoveAll(name))
		}
	}
	for _, name := range stale {
		if err == nil && !r.blocked(name) {
			err = r.restore(name)
		}
	}
	return len(stale) > 0, err
}

type resetter struct {
	Worktree
	root         *os.Root
	base, commit fs.FS
	changed      map[string]bool
}

func (r resetter) obeyed(name string) bool {
	return slices.ContainsFunc(r.Globs, func(glob string) bool {
		// A Mac's file system opens agents.md for AGENTS.md.
		if runtime.GOOS == "darwin" {
			return doublestar.MatchUnvalidated(strings.ToLower(glob), strings.ToLower(name))
		}
		return doublestar.MatchUnvalidated(glob, name)
	})
}

// stale lists the paths at which a CLI would read something other than on the base.
func (r resetter) stale() ([]string, error) {
	stale := slices.DeleteFunc(slices.Sorted(maps.Keys(r.changed)), func(name string) bool { return !r.obeyed(name) })
	err := fs.WalkDir(r.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrPermission):
			return nil // The agent cannot read it either.
		case err != nil, name == ".":
			return err
		case entry.IsDir() && (entry.Name() == ".git" || r.Foreign(name) || !r.changed[name] && r.isSubmodule(name)):
			return fs.SkipDir
		case entry.IsDir(), r.changed[name], !r.obeyed(name), r.Foreign(name):
			return nil
		}
		differs, err := r.differs(name, entry)
		if differs {
			stale = append(stale, name)
		}
		return err
	})
	return stale, err
}

func (r resetter) isSubmodule(dir string) bool {
	if _, err := r.root.Lstat(path.Join(dir, ".git")); err != nil {
		return false
	}
	_, err := fs.Stat(r.commit, dir)
	return err == nil
}

// differs is for a path that the change left alone. The change's setup may have
// made it, or it may link to or import a file that was changed.
func (r resetter) differs(name string, entry fs.DirEntry) (bool, error) {
	if _, err := fs.Lstat(r.commit, name); errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	if entry.Type().IsRegular() && path.Ext(name) != ".md" {
		return false, nil
	}
	before, err := r.load(r.base, name)
	if err != nil {
		return false, err
	}
	after, err := r.load(r.commit, name)
	return !maps.Equal(before, after), err
}

// blocked reports whether the change has a file or a link where the path needs a directory.
func (r resetter) blocked(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := r.root.Lstat(dir); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

func (r resetter) restore(name string) error {
	files, err := r.load(r.base, name)
	if err != nil {
		return err
	}
	for name, file := range files {
		if err := r.root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if err := r.root.WriteFile(name, []byte(file.text), file.mode); err != nil {
			return fmt.Errorf("put back the base's %s: %w", name, err)
		}
	}
	return nil
}

// maxDepth ends a walk through links that lead back to a directory above them.
const maxDepth = 12

// file is what a CLI makes of a path, with nothing left that leads to another.
type file struct {
	text string
	mode fs.FileMode
}

// load returns the files at or below a path of a tree, by name. It follows
// links, and writes imports out.
func (r resetter) load(tree fs.FS, name string) (map[string]file, error) {
	files := map[string]file{}
	var visit func(name string, depth int) error
	visit = func(name string, depth int) error {
		info, err := fs.Stat(tree, name)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ELOOP), depth > maxDepth:
			return nil
		case err != nil:
			return err
		case !info.IsDir():
			text, err := r.expand(tree, name, map[string]bool{})
			files[name] = file{text, info.Mode().Perm() | 0o600}
			return err
		}
		entries, err := fs.ReadDir(tree, name)
		for _, entry := range entries {
			err = errors.Join(err, visit(path.Join(name, entry.Name()), depth+1))
		}
		return err
	}
	return files, visit(name, 0)
}

// importOf matches "@path", with which Markdown for Claude Code and Gemini CLI takes in another file.
var importOf = regexp.MustCompile(`(^|\s)@(\S+)`)

// cutImports returns the files that a Markdown file imports, of those that exist, and
// its text with those imports as code spans, which no CLI follows.
func cutImports(name, text string, exists func(target string) bool) (_ string, targets []string) {
	if path.Ext(name) != ".md" {
		return text, nil
	}
	text = importOf.ReplaceAllStringFunc(text, func(match string) string {
		space, written, _ := strings.Cut(match, "@")
		target := path.Join(path.Dir(name), written)
		if path.IsAbs(written) || !exists(target) {
			return match
		}
		targets = append(targets, target)
		return space + "`@" + written + "`"
	})
	return text, targets
}

// expand returns a file's text followed by that of its imports.
func (r resetter) expand(tree fs.FS, name string, seen map[string]bool) (string, error) {
	seen[name] = true
	data, err := fs.ReadFile(tree, name)
	if err != nil {
		return "", err
	}
	text, targets := cutImports(name, string(data), func(target string) bool { return isFile(r.base, target) || isFile(r.commit, target) })
	var imported strings.Builder
	for _, target := range targets {
		if !seen[target] && isFile(tree, target) {
			text, readErr := r.expand(tree, target, seen)
			err = errors.Join(err, readErr)
			fmt.Fprintf(&imported, "\n\nImported from %s:\n\n%s", target, text)
		}
	}
	return text + imported.String(), err
}

func isFile(tree fs.FS, name string) bool {
	info, err := fs.Stat(tree, name)
	return err == nil && info.Mode().IsRegular()
}

func isDir(tree fs.FS, name string) bool {
	info, err := fs.Stat(tree, name)
	return err == nil && info.IsDir()
}
