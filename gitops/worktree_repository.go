package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/scrum-cli/scrum/internal/shell"
)

const (
	alternatesFile = "objects/info/alternates"
	excludeFile    = "info/exclude"
)

// copiedFiles are those of the user's git directory that affect how git interprets
// the same objects and files.
var copiedFiles = []string{"shallow", "info/grafts", "info/attributes", excludeFile}

// filterDirs are where git-crypt and transcrypt keep, in the git directory, what their filters need.
var filterDirs = []string{"git-crypt", "crypt"}

// emptyRepository deletes all that a job's git left: commits, refs, locks, settings
// and a half-done rebase. It skips the names in keep.
func (w *Worktree) emptyRepository(ctx context.Context, commit Hash, keep ...string) error {
	if err := emptyDir(w.gitDir, append(keep, lockFileName)...); err != nil {
		return err
	}
	return w.writeRepository(ctx, commit)
}

// writeRepository makes the git directory a repository that borrows the user's
// objects. It replaces the settings, since our own git runs with them, and leaves
// the job's commits and refs. Writing these few files starts no process.
func (w *Worktree) writeRepository(ctx context.Context, commit Hash) (err error) {
	if !pathExists(w.inGitDir("HEAD")) {
		err = replaceFile(w.inGitDir("HEAD"), []byte(commit+"\n"), 0o644)
	}
	err = errors.Join(err,
		makeDir(w.inGitDir("refs")),
		forceRemove(w.inGitDir("config")),
		replaceFile(w.inGitDir(alternatesFile), []byte(filepath.Join(w.repo.CommonDir, "objects")+"\n"), 0o644),
		replaceFile(w.inGitDir(ownerFile), []byte(w.repo.Root+"\n"), 0o644),
	)
	for _, name := range copiedFiles {
		err = errors.Join(err, w.copyUsersFile(name))
	}
	for _, name := range filterDirs {
		err = errors.Join(err, w.copyUsersDir(name))
	}
	if err != nil {
		return err
	}
	if w.settings, err = w.repo.worktreeSettings.get(ctx, w); err != nil {
		return fmt.Errorf("read git's settings: %w", err)
	}
	// The user's settings may hold a credential.
	return errors.Join(
		replaceFile(w.inGitDir("config"), w.settings.config(w.inGitDir("hooks")), 0o600),
		replaceFile(w.inGitDir(submoduleConfig), w.settings.submoduleConfig(), 0o600),
	)
}

func (w *Worktree) copyUsersFile(name string) error {
	content, err := os.ReadFile(filepath.Join(w.repo.CommonDir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return forceRemove(w.inGitDir(name))
	} else if err != nil {
		return err
	}
	return replaceFile(w.inGitDir(name), content, 0o644)
}

// copyUsersDir makes a copy that only the user can read, since it may hold a key.
func (w *Worktree) copyUsersDir(name string) error {
	users, own := filepath.Join(w.repo.CommonDir, name), w.inGitDir(name)
	if !pathExists(users) {
		return nil
	}
	if err := errors.Join(forceRemove(own), os.Mkdir(own, 0o700)); err != nil {
		return err
	}
	return os.CopyFS(own, os.DirFS(users))
}

// shareHooks gives the repository a script for each of the user's hooks, which runs
// that hook in place, since hooks find their helpers by their own path. A job that
// installs a hook replaces only the script.
func (w *Worktree) shareHooks() error {
	if err := makeDir(w.inGitDir("hooks")); err != nil {
		return err
	}
	paths, _ := pathsIn(w.settings.hooksDir) // it may be /dev/null, which turns hooks off
	for _, path := range paths {
		if err := w.shareHook(path); err != nil {
			return fmt.Errorf("share the hook %s: %w", path, err)
		}
	}
	return nil
}

func (w *Worktree) shareHook(path string) error {
	own := filepath.Join(w.inGitDir("hooks"), filepath.Base(path))
	info, err := os.Stat(path)
	switch {
	case err != nil || filepath.Ext(path) == ".sample":
		return nil
	case info.Mode().IsRegular() && info.Mode()&0o111 != 0 && filepath.Ext(path) == "":
		return replaceFile(own, []byte("#!/bin/sh\nexec "+shell.Quote(path)+" \"$@\"\n"), 0o755)
	default:
		// A hook may look for its helpers under the git directory.
		return os.Symlink(path, own)
	}
}

// Ignore has the job's git ignore the patterns, besides all that the user's does, so
// that its `git add -A` leaves them out.
func (w *Worktree) Ignore(patterns []string) error {
	if len(patterns) == 0 {
		return nil
	}
	users, _ := os.ReadFile(w.inGitDir(excludeFile)) // the user need not have one
	return replaceFile(w.inGitDir(excludeFile), fmt.Appendf(users, "\n%s\n", strings.Join(patterns, "\n")), 0o644)
}
