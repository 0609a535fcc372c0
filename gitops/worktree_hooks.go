package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/scrum-cli/scrum/internal/shell"
)

// maxHookScript is in bytes. A larger hook is a compiled program.
const maxHookScript = 64 << 10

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
	own := w.hookPath(filepath.Base(path))
	info, err := os.Stat(path)
	switch {
	case err != nil || filepath.Ext(path) == ".sample":
		return nil
	case info.Mode().IsRegular() && info.Mode()&0o111 != 0 && filepath.Ext(path) == "":
		return replaceFile(own, scriptFor(path), 0o755)
	default:
		// A hook may look for its helpers under the git directory.
		return os.Symlink(path, own)
	}
}

func (w *Worktree) hookPath(name string) string { return filepath.Join(w.inGitDir("hooks"), name) }

// scriptFor returns the script that runs one of the user's hooks. It quotes the hook, since an
// installer knows its own by their text: pre-commit would run both, and then refuse every commit.
func scriptFor(hook string) []byte {
	script := []byte("#!/bin/sh\nexec " + shell.Quote(hook) + " \"$@\"\n")
	if text, ok := readScript(hook); ok {
		for line := range bytes.Lines(text) {
			script = append(append(script, "# "...), line...)
		}
	}
	return script
}

func readScript(path string) (text []byte, ok bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxHookScript {
		return nil, false
	}
	text, err := os.ReadFile(path)
	return text, err == nil && !bytes.ContainsRune(text, 0)
}

// Hooks are what an install script added to a worktree's repository, which the next Checkout takes out again.
type Hooks struct {
	// Dir is the setting core.hooksPath, if that is a directory in the worktree.
	Dir string `json:"dir,omitempty"`
	// Scripts has the text of each by its name, and Links the target.
	Scripts map[string][]byte `json:"scripts,omitempty"`
	Links   map[string]string `json:"links,omitempty"`
}

// Installing runs an install script, and returns the hooks that it set up. Meanwhile .git
// is a directory and not a file that names the repository, since scripts write to .git/hooks.
func (w *Worktree) Installing(ctx context.Context, run func() error) (Hooks, error) {
	if err := w.makeStandIn(); err != nil {
		return Hooks{}, err
	}
	err := run()
	if w.hasStandIn() {
		err = errors.Join(err, w.relink())
	}
	if err != nil {
		return Hooks{}, err
	}
	hooks := Hooks{Scripts: map[string][]byte{}, Links: map[string]string{}}
	// Git fails where the key is not set.
	dir, _ := git(w.Dir, "config", "--file", w.inGitDir("config"), "--get", "core.hooksPath").text(ctx)
	if dir = filepath.Clean(strings.TrimPrefix(dir, w.Dir+"/")); filepath.IsLocal(dir) && dir != "." {
		hooks.Dir = dir
	}
	paths, _ := pathsIn(w.inGitDir("hooks")) // a script may have removed them all
	for _, path := range paths {
		name := filepath.Base(path)
		users := filepath.Join(w.settings.hooksDir, name)
		if target, err := os.Readlink(path); err == nil && target != users {
			// A relative link was written for a repository that lies in the worktree.
			hooks.Links[name] = absolute(filepath.Join(w.link(), "hooks"), target)
		} else if text, ok := readScript(path); err != nil && ok && !bytes.Equal(text, scriptFor(users)) {
			hooks.Scripts[name] = text
		}
	}
	return hooks, ctx.Err()
}

// makeStandIn makes .git a directory of links into the repository, which git reads as a linked
// worktree's. One link to the whole would not do: simple-git-hooks takes that for a file.
func (w *Worktree) makeStandIn() error {
	paths, err := pathsIn(w.gitDir)
	err = errors.Join(err, RemoveAll(w.link()),
		replaceFile(filepath.Join(w.link(), "commondir"), []byte(w.gitDir+"\n"), 0o644),
		// Git takes a link of this name for a branch.
		replaceFile(filepath.Join(w.link(), "HEAD"), []byte(readTrimmed(w.inGitDir("HEAD"))+"\n"), 0o644),
	)
	for _, path := range paths {
		if own := filepath.Join(w.link(), filepath.Base(path)); !pathExists(own) {
			err = errors.Join(err, os.Symlink(path, own))
		}
	}
	return err
}

func (w *Worktree) hasStandIn() bool {
	return pathIn(filepath.Join(w.link(), "commondir"), "") == w.gitDir
}

// InstallHooks puts back what Installing returned. Call it after Checkout.
func (w *Worktree) InstallHooks(ctx context.Context, hooks Hooks) (err error) {
	for name, text := range hooks.Scripts {
		err = errors.Join(err, replaceFile(w.hookPath(filepath.Base(name)), text, 0o755))
	}
	for name, target := range hooks.Links {
		path := w.hookPath(filepath.Base(name))
		err = errors.Join(err, RemoveAll(path), os.Symlink(target, path))
	}
	if err != nil || hooks.Dir == "" {
		return err
	}
	return git(w.Dir, "config", "--file", w.inGitDir("config"), "--replace-all", "--", "core.hooksPath", hooks.Dir).run(ctx)
}
