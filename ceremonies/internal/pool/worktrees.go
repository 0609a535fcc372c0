package pool

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Worktrees lists the directories of a sprint's worktrees.
func Worktrees(repo *gitops.Repository, sprint sprints.ID) ([]string, error) {
	worktrees, err := worktreesOf(repo, sprint)
	linked, linkedErr := linkedWorktreesOf(repo, sprint)
	return slices.Concat(
		immutable.Map(worktrees, func(w *gitops.Worktree) string { return w.Dir }),
		immutable.Map(linked, func(w gitops.LinkedWorktree) string { return w.Dir }),
	), errors.Join(err, linkedErr)
}

// Remove saves what agents left in the sprint's worktrees, and then removes
// those and the directories that they leave empty. It can be repeated. No job may
// be running.
func (r *Runner) Remove(ctx context.Context) error {
	if err := r.closeOpenCalls(ctx); err != nil {
		return err
	}
	r.pool.fill(nil)
	worktrees, err := worktreesOf(r.Repo, r.Sprint)
	if err != nil {
		return err
	}
	pools, err := iter.MapErr(worktrees, func(w **gitops.Worktree) (string, error) { return filepath.Dir((*w).Dir), (*w).Remove(ctx) })
	if err != nil {
		return err
	}
	for _, dir := range slices.Compact(append([]string{r.Dir}, pools...)) {
		// What is left in our own is a worktree whose record is gone, or an agent's stray files.
		if !strings.HasSuffix(dir, "/"+poolName(r.Repo, r.Sprint)) {
			_ = os.Remove(dir)
		} else if err := os.RemoveAll(dir); err != nil {
			return fmt.Errorf("remove the worktrees: %w", err)
		}
		removeEmptyParents(dir)
	}
	return nil
}

func removeEmptyParents(pool string) {
	dir := filepath.Dir(pool)
	for os.Remove(dir) == nil {
		dir = filepath.Dir(dir)
		if !slices.Contains([]string{homeRoot, "worktrees", "scrum"}, filepath.Base(dir)) {
			return
		}
	}
}

// poolPattern goes by the end of the path, so it also finds the worktrees of a
// driver that had another root, or ran before the repository was moved.
func poolPattern(sprint sprints.ID) *regexp.Regexp {
	return regexp.MustCompile(`-[0-9a-f]{8}/` + regexp.QuoteMeta(gitops.RefSafe(string(sprint))) + `/\d+$`)
}

func worktreesOf(repo *gitops.Repository, sprint sprints.ID) ([]*gitops.Worktree, error) {
	worktrees, err := repo.Worktrees()
	pool := poolPattern(sprint)
	return slices.DeleteFunc(worktrees, func(w *gitops.Worktree) bool { return !pool.MatchString(w.Dir) }), err
}

// poolName is the same from whichever of its checkouts a repository is opened.
func poolName(repo *gitops.Repository, sprint sprints.ID) string {
	name := filepath.Base(strings.TrimSuffix(repo.CommonDir, ".git"))
	sum := sha256.Sum256([]byte(repo.CommonDir))
	return filepath.Join(fmt.Sprintf("%s-%x", name, sum[:4]), gitops.RefSafe(string(sprint)))
}

// homeRoot, in the home directory, holds the worktrees. Its name has no leading
// dot, since real test suites fail below a hidden directory.
const homeRoot = "scrum-worktrees"

// poolDir takes the setting workspace.root, which may be empty.
func poolDir(repo *gitops.Repository, sprint sprints.ID, root string) (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); root == "" && filepath.IsAbs(state) {
		root = filepath.Join(state, "scrum", "worktrees")
	}
	root = sandbox.FromHome(cmp.Or(root, "~/"+homeRoot))
	if !filepath.IsAbs(root) {
		return "", advice.Errorf("there is no place for worktrees").WithFix("set HOME, or workspace.root")
	}
	root = realPath(root)
	if strings.HasPrefix(root+"/", repo.CommonDir+"/") {
		return "", advice.Errorf("the worktrees would lie in the git directory, at %s", root).WithFix("set workspace.root to a directory outside it")
	}
	return filepath.Join(root, poolName(repo, sprint)), nil
}

// realPath resolves links, as git does, in as much of the path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// Paths returns the directories of this machine that no record and no remote
// may hold, for jobs that run with that configuration.
func Paths(repo *gitops.Repository, config config.Config) localpath.Map {
	// All of a repository's pools lie side by side. With no place for them, no job runs.
	pool, _ := poolDir(repo, "any", config.Workspace.Root)
	return localpath.New(repo, filepath.Dir(pool))
}
