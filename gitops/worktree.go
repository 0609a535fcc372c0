package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Worktree is a linked worktree that is lent to one program after another, and
// trusts nothing that these borrowers leave behind. Each loan is Hold, Checkout,
// the borrower's work, and Release. It is not safe for concurrent use.
type Worktree struct {
	// Dir is the top folder.
	Dir string

	repo   *Repository
	gitDir string
	held   *os.File
	handed handover
	// listings spare the reading of folders that have not changed.
	listings map[string]listing
	// usersIgnore is the path of the user's own file of patterns, once it is known.
	usersIgnore string
}

// Our own files in a worktree's git directory.
const (
	// ownIndex describes the files as they were handed over. The borrower gets
	// a copy, so no lock, conflict or skip-worktree bit in that can hide a change.
	ownIndex   = "scrum-index"
	heldFile   = "scrum-held"
	memoFile   = "scrum-memo"
	configFile = "scrum-config"
	ignoreFile = "scrum-ignore"
)

const (
	noHooks    = "core.hooksPath=" + os.DevNull
	linkPrefix = "gitdir: "
	// orphanPatience is how long the git of a killed process may go on. What
	// holds the worktree after that is taken for a daemon that git started.
	orphanPatience = 2 * time.Minute
)

// plainCheckout undoes the settings under which git would run the user's code,
// leave files out, or take them for unchanged without looking.
var plainCheckout = []string{
	noHooks, "core.sparseCheckout=false", "core.splitIndex=false", "core.ignoreStat=false",
	"core.untrackedCache=false", "submodule.recurse=false", "rerere.enabled=false",
	"core.trustctime=true", "core.checkStat=default",
}

// git names the git directory outright. Were the .git file gone, git would
// otherwise find a repository further up, and clean that.
func (w *Worktree) git(args ...string) command {
	c := git(w.Dir, args...)
	c.config = plainCheckout
	c.env = []string{"GIT_DIR=" + w.gitDir, "GIT_WORK_TREE=" + w.Dir}
	c.hold = w.held
	return c
}

// gitWith is git with one of our own indexes.
func (w *Worktree) gitWith(index string, args ...string) command {
	c := w.git(args...)
	c.env = append(c.env, "GIT_INDEX_FILE="+w.inGitDir(index))
	return c
}

func (w *Worktree) inGitDir(name string) string { return filepath.Join(w.gitDir, name) }

func (w *Worktree) link() string { return filepath.Join(w.Dir, ".git") }

func (w *Worktree) registered() bool { return pathIn(w.inGitDir("gitdir"), "") == w.link() }

// Intact reports whether the folder is there and is still this worktree.
func (w *Worktree) Intact() bool {
	linked, err := os.Stat(pathIn(w.link(), linkPrefix))
	own, ownErr := os.Stat(w.gitDir)
	return err == nil && ownErr == nil && os.SameFile(linked, own) && w.registered()
}

// Foreign reports whether the folder is another repository's worktree. A copy of
// a repository has the original's on record.
func (w *Worktree) Foreign() bool {
	return !w.Intact() && pathExists(filepath.Join(pathIn(w.link(), linkPrefix), "commondir"))
}

// MemoPath names a file for the caller's own notes on the worktree. It is
// deleted whenever the worktree starts afresh.
func (w *Worktree) MemoPath() string { return w.inGitDir(memoFile) }

// Hold readies the worktree for git, until Release. It waits for any git that a
// killed process left running there, and makes the folder, its .git file and
// git's record anew if they were deleted, the last at commit. It deletes no work.
func (w *Worktree) Hold(ctx context.Context, commit Hash) error {
	w.Release()
	if !w.registered() {
		added, err := w.repo.AddWorktrees(ctx, commit, w.Dir)
		if err != nil {
			return err
		}
		w.gitDir = added[0].gitDir
	}
	err := w.lock(ctx)
	if err == nil && !w.Intact() {
		err = w.relink()
	}
	if err != nil {
		return fmt.Errorf("take the worktree %s: %w", w.Dir, err)
	}
	return nil
}

func (w *Worktree) lock(ctx context.Context) (err error) {
	patience, cancel := context.WithTimeout(ctx, orphanPatience)
	defer cancel()
	w.held, err = lockFile(patience, w.inGitDir(heldFile), os.O_RDWR|os.O_CREATE)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return os.Remove(w.inGitDir(heldFile))
	}
	return err
}

// Release ends Hold.
func (w *Worktree) Release() {
	if w.held != nil {
		unlockFile(w.held)
		w.held = nil
	}
}

func (w *Worktree) relink() error {
	if err := makeFolder(w.Dir); err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(w.Dir, 0o755), removeFolder(w.link())); err != nil {
		return err
	}
	return os.WriteFile(w.link(), []byte(linkPrefix+w.gitDir+"\n"), 0o644)
}

// GitDir returns the folder that holds the worktree's own HEAD and index.
func (w *Worktree) GitDir() string { return w.gitDir }
