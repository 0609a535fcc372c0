package pool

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
	"github.com/scrum-cli/scrum/sprints/config"
)

// copies are the files of the user's checkout that workspace.copy selects.
type copies struct {
	root string
	// files are relative to root, and patterns cover them for git.
	files, patterns []string
}

// CopiedFiles returns the absolute paths of the files that workspace.copy
// selects. They are untracked ones, and lie in a directory that is ignored as a
// whole, such as node_modules, only if a glob names that directory.
func CopiedFiles(ctx context.Context, repo *gitops.Repository, config config.Config) ([]string, error) {
	found, err := findCopies(ctx, repo, config.Workspace.Copy)
	paths := make([]string, len(found.files))
	for i, file := range found.files {
		paths[i] = filepath.Join(repo.Root, file)
	}
	return paths, err
}

func findCopies(ctx context.Context, repo *gitops.Repository, globs []string) (copies, error) {
	found := copies{root: repo.Root}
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
		return copies{}, fmt.Errorf("find the files of workspace.copy: %w", err)
	}
	return found, nil
}

// add takes in what the globs select of an untracked file or directory.
func (c *copies) add(entry string, globs []string) error {
	whole := glob.Match(globs, entry)
	if whole {
		c.patterns = append(c.patterns, gitops.PatternFor(entry))
	} else {
		globs = slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return !leadsInto(glob, entry) })
	}
	if len(globs) == 0 {
		return nil
	}
	return fs.WalkDir(os.DirFS(c.root), entry, func(file string, _ fs.DirEntry, err error) error {
		if info, statErr := os.Stat(filepath.Join(c.root, file)); statErr != nil {
			return nil // a link that leads nowhere
		} else if !info.Mode().IsRegular() || !glob.Match(globs, file) {
			return err
		}
		c.files = append(c.files, file)
		if !whole {
			c.patterns = append(c.patterns, gitops.PatternFor(file))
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

// into copies each file that a freshly cleaned worktree lacks, so none that is tracked.
func (c copies) into(dir string) error {
	if len(c.files) == 0 {
		return nil
	}
	// A tracked link must not lead a secret out of the worktree.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range c.files {
		if _, err := root.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := copyFile(filepath.Join(c.root, file), root, file); err != nil {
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
