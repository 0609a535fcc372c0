package gitops

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/filelock"
)

// Worktree is a checkout with a git repository of its own, which borrows the user's
// objects and shares no ref, stash or setting with theirs. It is used by one job
// after another, and trusts nothing that a job leaves behind. Each use is Acquire,
// Checkout, ShareRefs, the job's work, Collect if that is to be kept, and Release.
// It is not safe for concurrent use.
type Worktree struct {
	// Dir is the top directory.
	Dir string
	// Owner is the caller's name for whoever has the worktree. It is recorded with Dir.
	Owner string

	// repo is the user's.
	repo   *Repository
	gitDir string
	// nested marks a repository inside a worktree, which borrows no objects.
	nested bool
	// settings are set by Acquire.
	settings *worktreeSettings
	held     *os.File
	handed   handover
	// listings avoid rereading directories that have not changed.
	listings map[string]listing
}

// Our own files in a worktree's git directory.
const (
	// ownIndex describes the files as they were handed over. The job gets a copy, so no
	// lock, conflict or skip-worktree bit in that can hide a change.
	ownIndex     = "scrum-index"
	lockFileName = "scrum-held"
	memoFile     = "scrum-memo"
	// ownerFile names the user's checkout.
	ownerFile = "scrum-owner"
	// submoduleConfig holds the settings of the worktree's submodules.
	submoduleConfig = "scrum-submodule-config"
)

const (
	noHooks    = "core.hooksPath=" + os.DevNull
	linkPrefix = "gitdir: "
	// orphanTimeout is how long the git of a killed process may go on. Whatever holds
	// the lock after that is assumed to be a daemon that git started.
	orphanTimeout = 2 * time.Minute
)

// plainCheckout undoes the settings under which git would run the user's code, leave
// files out, or assume that they are unchanged.
var plainCheckout = []string{
	noHooks, "core.sparseCheckout=false", "core.splitIndex=false", "core.ignoreStat=false",
	"core.untrackedCache=false", "submodule.recurse=false", "rerere.enabled=false",
	"core.trustctime=true", "core.checkStat=default",
}

// git sets the git directory explicitly. Without the .git file, git would otherwise
// find a repository further up, and clean that.
func (w *Worktree) git(args ...string) command {
	c := git(w.Dir, args...)
	c.config = plainCheckout
	c.env = []string{"GIT_DIR=" + w.gitDir, "GIT_WORK_TREE=" + w.Dir}
	c.hold = w.held
	return c
}

// gitWithIndex is git with one of our own indexes.
func (w *Worktree) gitWithIndex(index string, args ...string) command {
	c := w.git(args...)
	c.env = append(c.env, "GIT_INDEX_FILE="+w.inGitDir(index))
	return c
}

// gitWithUserObjects is gitWithIndex on the user's own store of objects, so that what git
// writes or downloads outlasts the worktree.
func (w *Worktree) gitWithUserObjects(index string, args ...string) command {
	c := w.gitWithIndex(index, args...)
	if !w.nested {
		c.env = append(c.env, "GIT_OBJECT_DIRECTORY="+filepath.Join(w.repo.CommonDir, "objects"))
	}
	return c
}

func (w *Worktree) inGitDir(name string) string { return filepath.Join(w.gitDir, name) }

func (w *Worktree) link() string { return filepath.Join(w.Dir, ".git") }

// Intact reports whether the directory and its repository are there, and belong together.
func (w *Worktree) Intact() bool {
	return (pathIn(w.link(), linkPrefix) == w.gitDir || w.hasStandIn()) && w.HasRepository()
}

// HasRepository reports whether the worktree's repository, and so the job's commits, are still there.
func (w *Worktree) HasRepository() bool {
	return pathExists(w.inGitDir("HEAD")) && pathExists(w.inGitDir("objects")) && pathExists(w.inGitDir("refs"))
}

// MemoPath names a file for the caller's own notes on the worktree. It is deleted
// whenever the worktree is wiped.
func (w *Worktree) MemoPath() string { return w.inGitDir(memoFile) }

// Acquire locks the worktree and prepares it for git, until Release. It waits for any
// git that a killed process left running there, and puts back the repository's
// settings. It recreates the directory and the repository if they were deleted, the
// latter at commit. It deletes no work.
func (w *Worktree) Acquire(ctx context.Context, commit Hash) error {
	w.Release()
	if err := w.acquire(ctx, commit); err != nil {
		return fmt.Errorf("lock the worktree %s: %w", w.Dir, err)
	}
	return nil
}

func (w *Worktree) acquire(ctx context.Context, commit Hash) error {
	if err := errors.Join(w.Register(), makeDir(w.gitDir)); err != nil {
		return err
	}
	if err := w.lock(ctx); err != nil {
		return err
	}
	if err := w.writeRepository(ctx, commit); err != nil || w.Intact() && !w.hasStandIn() {
		return err
	}
	return w.relink()
}

func (w *Worktree) lock(ctx context.Context) (err error) {
	bounded, cancel := context.WithTimeout(ctx, orphanTimeout)
	defer cancel()
	w.held, err = filelock.Lock(bounded, w.inGitDir(lockFileName))
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return os.Remove(w.inGitDir(lockFileName))
	}
	return err
}

// Release unlocks the worktree.
func (w *Worktree) Release() {
	if w.held != nil {
		filelock.Unlock(w.held)
		w.held = nil
	}
}

func (w *Worktree) relink() error {
	if err := makeDir(w.Dir); err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(w.Dir, 0o755), RemoveAll(w.link())); err != nil {
		return err
	}
	return os.WriteFile(w.link(), []byte(linkPrefix+w.gitDir+"\n"), 0o644)
}

// GitDir returns the directory that holds the worktree's repository. It lies beside
// the worktree, so a job that deletes its files still has its commits.
func (w *Worktree) GitDir() string { return w.gitDir }

// recordsDir, in the user's git directory, has a file for each worktree, which
// holds its path and its owner. So a worktree is found wherever it was put.
const recordsDir = "scrum-worktrees"

// Worktree returns the worktree at dir, an absolute path free of symbolic links.
// Nothing is written until it is first used.
func (r *Repository) Worktree(dir string) *Worktree {
	return &Worktree{Dir: dir, repo: r, gitDir: dir + ".git"}
}

// Worktrees returns the worktrees that have been used and not removed, sorted by
// directory, even if that is gone. A copy of a repository does not have the
// original's.
func (r *Repository) Worktrees() ([]*Worktree, error) {
	records, err := pathsIn(filepath.Join(r.CommonDir, recordsDir))
	if err != nil {
		return nil, fmt.Errorf("list worktrees: %w", err)
	}
	var worktrees []*Worktree
	for _, record := range records {
		dir, owner := readRecord(record)
		if w := r.Worktree(dir); w.record() == record && !w.foreign() {
			w.Owner = owner
			worktrees = append(worktrees, w)
		}
	}
	slices.SortFunc(worktrees, func(a, b *Worktree) int { return strings.Compare(a.Dir, b.Dir) })
	return worktrees, nil
}

// key names the worktree's record and its refs in the user's repository.
func (w *Worktree) key() string {
	sum := sha256.Sum256([]byte(w.Dir))
	return fmt.Sprintf("%x", sum[:8])
}

func (w *Worktree) record() string { return filepath.Join(w.repo.CommonDir, recordsDir, w.key()) }

// foreign reports whether the worktree borrows from another repository that still exists.
func (w *Worktree) foreign() bool {
	alternate, err := os.Stat(pathIn(w.inGitDir(alternatesFile), ""))
	own, ownErr := os.Stat(filepath.Join(w.repo.CommonDir, "objects"))
	return err == nil && ownErr == nil && !os.SameFile(alternate, own)
}

func readRecord(path string) (dir, owner string) {
	dir, owner, _ = strings.Cut(readTrimmed(path), "\n")
	return dir, owner
}

// Register adds the worktree to the repository's Worktrees, unless it is among them. Acquire does so too.
func (w *Worktree) Register() (err error) {
	if dir, _ := readRecord(w.record()); dir == w.Dir {
		return nil
	}
	// Another sprint may remove the directory of records as it empties it.
	for range 10 {
		if err = replaceFile(w.record(), []byte(w.Dir+"\n"+w.Owner+"\n"), 0o644); !errors.Is(err, os.ErrNotExist) {
			break
		}
	}
	return err
}

// Delete removes the worktree's files and its repository. It can be repeated. Follow it with Unregister.
func (w *Worktree) Delete(ctx context.Context) (err error) {
	defer w.Release()
	if w.held == nil && pathExists(w.gitDir) {
		err = w.lock(ctx)
	}
	if err == nil {
		err = errors.Join(RemoveAll(w.Dir), RemoveAll(w.gitDir))
	}
	if err != nil {
		return fmt.Errorf("remove the worktree: %w", err)
	}
	return nil
}

// Strip deletes all of an acquired worktree but its memo and the untracked files that
// match the patterns. Its repository goes too, and with it the user's settings and
// keys. Acquire and Checkout make it whole again.
func (w *Worktree) Strip(ctx context.Context, keep []string) error {
	tracked, err := w.Tracked(ctx)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range tracked {
		err = errors.Join(err, root.RemoveAll(file))
	}
	if err != nil {
		return err
	}
	if err := w.gitWithIndex("no-index", append([]string{"clean", "-qffdx"}, excluding(keep)...)...).run(ctx); err != nil {
		return err
	}
	w.handed = handover{}
	return errors.Join(RemoveAll(w.link()), EmptyDir(w.gitDir, memoFile))
}

// Unregister removes all trace of the worktree from the user's repository, and leaves its files.
func (w *Worktree) Unregister(ctx context.Context) error {
	if err := w.unpin(ctx); err != nil {
		return err
	}
	if err := os.RemoveAll(w.record()); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(w.record())) // stays if it holds other records
	return nil
}

// Environ returns the environment for a program that runs in the worktree. Its
// git starts no maintenance, finds no repository above the worktree, and pushes
// from no submodule. It has none of the variables in without.
func (w *Worktree) Environ(without ...string) []string {
	settings := []setting{
		{"gc.auto", "0"},
		{"maintenance.auto", "false"},
		{"includeIf.gitdir:" + patternEscaper.Replace(w.inGitDir("modules")) + "/.path", w.inGitDir(submoduleConfig)},
	}

	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	env := Environ(slices.Concat(without, []string{"PWD", "OLDPWD", "GIT_CONFIG_COUNT", "GIT_CEILING_DIRECTORIES"})...)
	for _, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count), "GIT_CEILING_DIRECTORIES="+filepath.Dir(w.Dir), "PWD="+w.Dir)
}
