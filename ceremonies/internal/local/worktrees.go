package local

import (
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

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Worktrees lists the folders of a sprint's worktrees.
func Worktrees(repo *gitops.Repository, sprint sprints.ID) ([]string, error) {
	worktrees, err := worktreesOf(repo, sprint)
	dirs := make([]string, len(worktrees))
	for i, worktree := range worktrees {
		dirs[i] = worktree.Dir
	}
	return dirs, err
}

// Remove saves what agents left in the sprint's worktrees, and then removes
// those and the folders that they leave empty. It can be repeated. No job may
// be running.
func (r *Runner) Remove(ctx context.Context) error {
	if err := r.settle(ctx); err != nil {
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
	for _, dir := range slices.Compact(append([]string{r.dir}, pools...)) {
		// What is left in our own is a folder that git has forgotten, or an agent's litter.
		if !isPoolOf(r.Repo, r.Sprint, dir) {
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
	_ = os.Remove(dir)
	for _, name := range []string{"worktrees", "scrum"} {
		if dir = filepath.Dir(dir); filepath.Base(dir) != name || os.Remove(dir) != nil {
			return
		}
	}
}

// worktreesOf goes by the end of the path, so it also finds the worktrees of a
// driver that had another state folder, or ran before the repository was moved.
func worktreesOf(repo *gitops.Repository, sprint sprints.ID) ([]*gitops.Worktree, error) {
	worktrees, err := repo.Worktrees()
	pool := regexp.MustCompile(`-[0-9a-f]{8}/` + regexp.QuoteMeta(gitops.RefSafe(string(sprint))) + `/\d+$`)
	return slices.DeleteFunc(worktrees, func(w *gitops.Worktree) bool {
		return !isPoolOf(repo, sprint, filepath.Dir(w.Dir)) && (!pool.MatchString(w.Dir) || w.Foreign())
	}), err
}

func isPoolOf(repo *gitops.Repository, sprint sprints.ID, dir string) bool {
	return strings.HasSuffix(dir, "/"+poolName(repo, sprint))
}

// poolName is the same from whichever of its checkouts a repository is opened.
func poolName(repo *gitops.Repository, sprint sprints.ID) string {
	name := filepath.Base(strings.TrimSuffix(repo.CommonDir, ".git"))
	sum := sha256.Sum256([]byte(repo.CommonDir))
	return filepath.Join(fmt.Sprintf("%s-%x", name, sum[:4]), gitops.RefSafe(string(sprint)))
}

func poolDir(repo *gitops.Repository, sprint sprints.ID) (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("there is no place for worktrees: set HOME or XDG_STATE_HOME")
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(realPath(filepath.Join(state, "scrum", "worktrees")), poolName(repo, sprint)), nil
}

// realPath resolves links, as git does, in as much of the path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// Dir is the folder that holds the runner's worktrees.
func (r *Runner) Dir() string { return r.dir }
