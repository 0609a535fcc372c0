// Package copies finds the files of the user's checkout that workspace.copy and
// .worktreeinclude select, and puts them in worktrees.
package copies

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// Set is the selected files. The zero Set has none.
type Set struct {
	root string
	// Files are relative to the checkout, and Patterns cover them for git.
	Files, Patterns []string
}

// Find returns the untracked files that the globs select, and the ignored ones that the
// checkout's IncludeFile does. They lie in a directory that is ignored as a whole, such
// as node_modules, only if a pattern names that directory.
func Find(ctx context.Context, repo *gitops.Repository, globs []string) (Set, error) {
	found := Set{root: repo.Root}
	included, err := readInclude(repo.Root)
	if err != nil || len(globs)+len(included) == 0 {
		return found, err
	}
	configured := immutable.Map(globs, func(glob string) rule { return rule{glob: glob} })
	entries, err := repo.Untracked(ctx)
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Path, "/")
		err = errors.Join(err, found.add(name, configured, func(string) bool { return false }))
		if entry.Ignored {
			err = errors.Join(err, found.add(name, included, isInstall))
		}
	}
	if err != nil {
		return Set{}, fmt.Errorf("find the files to copy into worktrees: %w", err)
	}
	found.Files = slices.Compact(slices.Sorted(slices.Values(found.Files)))
	return found, nil
}

// Paths returns the files' absolute paths.
func (s Set) Paths() []string {
	return immutable.Map(s.Files, func(file string) string { return filepath.Join(s.root, file) })
}

// rule selects the files that its glob covers, or takes them out again.
type rule struct {
	glob    string
	negated bool
}

// rules select a file if the last that covers it does.
type rules []rule

func (r rules) match(file string) bool {
	for _, rule := range slices.Backward(r) {
		if glob.Match([]string{rule.glob}, file) {
			return !rule.negated
		}
	}
	return false
}

// add takes in what the rules select of an untracked file or directory, but for the directories to skip.
func (s *Set) add(entry string, selection rules, skip func(dir string) bool) error {
	whole := selection.match(entry)
	if !whole {
		selection = immutable.Filter(selection, func(r rule) bool { return r.negated || leadsInto(r.glob, entry) })
	}
	if !slices.ContainsFunc(selection, func(r rule) bool { return !r.negated }) || skip(filepath.Join(s.root, entry)) {
		return nil
	}
	if whole {
		s.Patterns = append(s.Patterns, gitops.PatternFor(entry))
	}
	return fs.WalkDir(os.DirFS(s.root), entry, func(file string, found fs.DirEntry, err error) error {
		path := filepath.Join(s.root, file)
		if info, statErr := os.Stat(path); statErr != nil {
			return nil // a link that leads nowhere
		} else if err == nil && found.IsDir() && skip(path) {
			return fs.SkipDir
		} else if !info.Mode().IsRegular() || !selection.match(file) {
			return err
		}
		s.Files = append(s.Files, file)
		if !whole {
			s.Patterns = append(s.Patterns, gitops.PatternFor(file))
		}
		return nil
	})
}

// leadsInto reports whether a glob starts by naming a directory: by its path, or after **/ by one of the names in that.
func leadsInto(glob, dir string) bool {
	parts, names := strings.Split(strings.TrimPrefix(path.Clean(glob), "/"), "/"), strings.Split(dir, "/")
	if parts[0] == "**" {
		return len(parts) > 2 && slices.Contains(names, parts[1])
	}
	if len(parts) <= len(names) || slices.Contains(parts[:len(names)], "**") {
		return false
	}
	matched, _ := doublestar.Match(strings.Join(parts[:len(names)], "/"), dir)
	return matched
}

// Into copies each file that a freshly cleaned worktree lacks, so none that is tracked.
func (s Set) Into(dir string) error {
	if len(s.Files) == 0 {
		return nil
	}
	// A tracked link must not lead a secret out of the worktree.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range s.Files {
		if _, err := root.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := copyFile(filepath.Join(s.root, file), root, file); err != nil {
			return fmt.Errorf("copy %s into the worktree: %w", file, err)
		}
	}
	return nil
}

// RemoveFrom deletes the files from a worktree, tracked ones of the same names too.
func (s Set) RemoveFrom(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range s.Files {
		err = errors.Join(err, root.RemoveAll(file))
	}
	return err
}

func copyFile(from string, root *os.Root, name string) error {
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	target, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
