package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/sprints/oid"
)

// Hash is the id of a git object.
type Hash = oid.Hash

// Repository is a git repository, as seen from the user's checkout. It is safe
// for concurrent use, and never changes that checkout's files, index or HEAD.
type Repository struct {
	// Root is the top directory of the checkout.
	Root string
	// CommonDir is the git directory that all worktrees share.
	CommonDir string

	// gitDir is the checkout's own git directory: CommonDir, unless it is a
	// linked worktree.
	gitDir  string
	objects *objectStore

	refWriters, commitWriters *processPool
	patches                   patchCache
	worktreeSettings          settingsCache
}

// Open finds the repository that holds dir. Its errors are written for the user and
// name the fix. The caller must Close the repository.
func Open(ctx context.Context, dir string) (*Repository, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("find the current directory: %w", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, advice.Errorf("%s is not a readable directory", dir).WithFix("run scrum inside your project")
	}
	if err := CheckVersion(ctx); err != nil {
		return nil, err
	}
	out, err := git(dir, "rev-parse", "--is-bare-repository", "--show-object-format",
		"--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel").text(ctx)
	facts := strings.Split(out, "\n")
	switch {
	case facts[0] == "true":
		return nil, advice.Errorf("%s is a bare repository", dir).WithFix("run scrum in a clone or a worktree of it")
	case err != nil:
		return nil, explainOpen(dir, err)
	case facts[1] != "sha1":
		return nil, advice.Errorf("%s is a SHA-256 repository, which scrum cannot read", dir).WithFix("use one made with `git init --object-format=sha1`")
	case len(facts) != 5:
		return nil, advice.Errorf("the path of the repository at %q contains a line break", dir).WithFix("rename that directory")
	}
	r := &Repository{Root: facts[4], CommonDir: facts[2], gitDir: facts[3]}
	r.objects = r.newObjectStore()
	r.refWriters = r.newRefWriters()
	r.commitWriters = r.newCommitWriters()
	return r, nil
}

// OpenProject is Open, but inside a [Worktree] it finds the user's repository that
// the worktree belongs to.
func OpenProject(ctx context.Context, dir string) (*Repository, error) {
	r, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	owner := readTrimmed(filepath.Join(r.CommonDir, ownerFile))
	if owner == "" {
		return r, nil
	}
	_ = r.Close() // it has started nothing yet
	return Open(ctx, owner)
}

func explainOpen(dir string, err error) error {
	switch {
	case stderrHas(err, "dubious ownership"):
		// Git's advice names the top directory, quoted for a shell.
		_, top, _ := strings.Cut(err.Error(), "--add safe.directory ")
		return advice.Errorf("git refuses this repository because another user owns it (dubious ownership)").
			WithFix("if you trust it, run `git config --global --add safe.directory %s`", top)
	case stderrHas(err, "not a git repository"):
		return advice.Errorf("%s is not a git repository", dir).WithFix("run scrum inside your project, or run `git init` and make a first commit")
	case stderrHas(err, "must be run in a work tree"):
		return advice.Errorf("%s is inside a git directory", dir).WithFix("run scrum among your project's files")
	}
	return err
}

// Deleted reports whether the repository's objects have gone since it was opened.
func (r *Repository) Deleted() bool { return !pathExists(filepath.Join(r.CommonDir, "objects")) }

// Close ends the processes that the repository keeps running. Using it
// afterwards is an error.
func (r *Repository) Close() error {
	r.objects.close()
	r.refWriters.close()
	r.commitWriters.close()
	return nil
}

func (r *Repository) git(args ...string) command {
	return git(r.Root, args...)
}

// gitIsolated builds a command that uses dir as the checkout and has no index, so
// that the only .gitattributes files that it finds are those in dir.
func (r *Repository) gitIsolated(dir string, args ...string) command {
	cmd := git(dir, args...)
	cmd.env = []string{"GIT_DIR=" + r.gitDir, "GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + filepath.Join(dir, ".git", "no-index")}
	return cmd
}

func (r *Repository) configBool(ctx context.Context, key string) (bool, error) {
	value, err := r.git("config", "--type=bool", "--default=false", "--get", key).text(ctx)
	return value == "true", err
}

// minGitVersion is the first release with `merge-tree --write-tree`.
var minGitVersion = []int{2, 38}

// CheckVersion returns an error that names the fix unless a git that is new enough
// is installed. Open checks that too.
func CheckVersion(ctx context.Context) error {
	need := fmt.Sprintf("git %d.%d or newer", minGitVersion[0], minGitVersion[1])
	out, err := git("", "version").text(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return advice.Errorf("git is not installed").WithFix("install %s, and put it on your PATH", need)
	}
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(out, "git version %d.%d", &major, &minor); err != nil {
		return advice.Errorf("`git version` printed %q", out).WithFix("put %s first on your PATH", need)
	}
	if slices.Compare([]int{major, minor}, minGitVersion) < 0 {
		return advice.Errorf("git %d.%d is too old", major, minor).WithFix("install %s", need)
	}
	return nil
}

// Init makes the directory a repository on the branch main, with settings of its own
// and none of the user's template files.
func Init(ctx context.Context, dir string, settings map[string]string) error {
	if err := git(dir, "init", "--quiet", "--template=", "--object-format=sha1", "--initial-branch=main").run(ctx); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if err := git(dir, "config", "--local", "--", key, settings[key]).run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// InRepository reports whether dir is inside a checkout or a git directory.
func InRepository(ctx context.Context, dir string) bool {
	err := git(dir, "rev-parse", "--git-dir").run(ctx)
	return err == nil || stderrHas(err, "dubious ownership")
}

// CommitAll commits every change in the checkout at dir, if there is any. It
// moves HEAD and the index, so it is never for a checkout of the user's.
func CommitAll(ctx context.Context, dir, message string) error {
	if err := git(dir, "add", "--all").run(ctx); err != nil {
		return err
	}
	if err := git(dir, "diff", "--cached", "--quiet").run(ctx); !exited(err, 1) {
		return err
	}
	return git(dir, "commit", "--quiet", "--message", message).run(ctx)
}
