// Package copies finds the files of the user's checkout that workspace.copy
// selects, and puts them in worktrees.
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

// Find returns the untracked files that the globs select. They lie in a directory that
// is ignored as a whole, such as node_modules, only if a glob names that directory.
func Find(ctx context.Context, repo *gitops.Repository, globs []string) (Set, error) {
	found := Set{root: repo.Root}
	if len(globs) == 0 {
		return found, nil
	}
	entries, err := repo.Untracked(ctx)
	for _, entry := range entries {
		if err == nil {
			err = found.add(strings.TrimSuffix(entry, "/"), globs)
		}
	}
	if err != nil {
		return Set{}, fmt.Errorf("find the files of workspace.copy: %w", err)
	}
	return found, nil
}

// Paths returns the files' absolute paths.
func (s Set) Paths() []string {
	return immutable.Map(s.Files, func(file string) string { return filepath.Join(s.root, file) })
}

// add takes in what the globs select of an untracked file or directory.
func (s *Set) add(entry string, globs []string) error {
	whole := glob.Match(globs, entry)
	if whole {
		s.Patterns = append(s.Patterns, gitops.PatternFor(entry))
	} else {
		globs = slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return !leadsInto(glob, entry) })
	}
	if len(globs) == 0 {
		return nil
	}
	return fs.WalkDir(os.DirFS(s.root), entry, func(file string, _ fs.DirEntry, err error) error {
		if info, statErr := os.Stat(filepath.Join(s.root, file)); statErr != nil {
			return nil // a link that leads nowhere
		} else if !info.Mode().IsRegular() || !glob.Match(globs, file) {
			return err
		}
		s.Files = append(s.Files, file)
		if !whole {
			s.Patterns = append(s.Patterns, gitops.PatternFor(file))
		}
		return nil
	})
}

// leadsInto reports whether a glob starts by naming a directory.
func leadsInto(glob, dir string) bool {
	parts := strings.Split(strings.TrimPrefix(path.Clean(glob), "/"), "/")
	depth := strings.Count(dir, "/") + 1
	if len(parts) <= depth || slices.Contains(parts[:depth], "**") {
		return false
	}
	matched, _ := doublestar.Match(strings.Join(parts[:depth], "/"), dir)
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
			return fmt.Errorf("copy %s, as workspace.copy asks: %w", file, err)
		}
	}
	return nil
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
