package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Worktree is a checkout with a git repository of its own, which borrows the
// user's objects and shares no ref, stash or setting with theirs. It is lent to
// one program after another, and trusts nothing that these borrowers leave behind.
// Each loan is Hold, Checkout, ShareRefs, the borrower's work, Collect if that
// is to be kept, and Release. It is not safe for concurrent use.
type Worktree struct {
	// Dir is the top folder.
	Dir string

	// repo is the user's.
	repo   *Repository
	gitDir string
	// nested marks a repository inside a worktree, which borrows no objects.
	nested bool
	// settings are set by Hold.
	settings *worktreeSettings
	held     *os.File
	handed   handover
	// listings spare the reading of folders that have not changed.
	listings map[string]listing
}

// Our own files in a worktree's git directory.
const (
	// ownIndex describes the files as they were handed over. The borrower gets
	// a copy, so no lock, conflict or skip-worktree bit in that can hide a change.
	ownIndex = "scrum-index"
	heldFile = "scrum-held"
	memoFile = "scrum-memo"
	// ownerFile names the user's checkout.
	ownerFile = "scrum-owner"
	// submoduleConfig holds the settings of the worktree's submodules.
	submoduleConfig = "scrum-submodule-config"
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

// gitStoring is gitWith on the user's own store of objects, so that what git
// writes or downloads outlasts the worktree.
func (w *Worktree) gitStoring(index string, args ...string) command {
	c := w.gitWith(index, args...)
	if !w.nested {
		c.env = append(c.env, "GIT_OBJECT_DIRECTORY="+filepath.Join(w.repo.CommonDir, "objects"))
	}
	return c
}

func (w *Worktree) inGitDir(name string) string { return filepath.Join(w.gitDir, name) }

func (w *Worktree) link() string { return filepath.Join(w.Dir, ".git") }

// Intact reports whether the folder and its repository are there, and belong together.
func (w *Worktree) Intact() bool {
	return pathIn(w.link(), linkPrefix) == w.gitDir && w.HasRepository()
}

// HasRepository reports whether the worktree's repository, and so the borrower's commits, are still there.
func (w *Worktree) HasRepository() bool {
	return pathExists(w.inGitDir("HEAD")) && pathExists(w.inGitDir("objects")) && pathExists(w.inGitDir("refs"))
}

// MemoPath names a file for the caller's own notes on the worktree. It is
// deleted whenever the worktree starts afresh.
func (w *Worktree) MemoPath() string { return w.inGitDir(memoFile) }

// Hold readies the worktree for git, until Release. It waits for any git that a
// killed process left running there, and puts back the repository's settings.
// It makes the folder and the repository anew if they were deleted, the latter
// at commit. It deletes no work.
func (w *Worktree) Hold(ctx context.Context, commit Hash) error {
	w.Release()
	if err := w.hold(ctx, commit); err != nil {
		return fmt.Errorf("take the worktree %s: %w", w.Dir, err)
	}
	return nil
}

func (w *Worktree) hold(ctx context.Context, commit Hash) error {
	if err := errors.Join(w.register(), makeFolder(w.gitDir)); err != nil {
		return err
	}
	if err := w.lock(ctx); err != nil {
		return err
	}
	if err := w.writeRepository(ctx, commit); err != nil || w.Intact() {
		return err
	}
	return w.relink()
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

// GitDir returns the folder that holds the worktree's repository. It lies beside
// the worktree, so a borrower that deletes its files still has its commits.
func (w *Worktree) GitDir() string { return w.gitDir }
