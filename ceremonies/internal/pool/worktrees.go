package pool

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/ceremonies/internal/siblings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/realpath"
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

func worktreesOf(repo *gitops.Repository, sprint sprints.ID) ([]*gitops.Worktree, error) {
	worktrees, err := repo.Worktrees()
	return immutable.Filter(worktrees, func(w *gitops.Worktree) bool {
		return w.Owner == string(sprint) || w.Owner == "" && isInSprintDir(w.Dir, sprint)
	}), err
}

// Remove saves what agents left in the sprint's worktrees, and then removes
// those and the directories that they leave empty. It can be repeated. No job may
// be running.
func (r *Runner) Remove(ctx context.Context) error {
	if err := r.closeOpenCalls(ctx); err != nil {
		return err
	}
	r.pool.drain()
	worktrees, err := worktreesOf(r.Repo, r.Sprint)
	if err != nil {
		return err
	}
	slots, err := iter.MapErr(worktrees, func(w **gitops.Worktree) (string, error) { return siblings.SlotOf((*w).Dir), (*w).Delete(ctx) })
	if err != nil {
		return err
	}
	// The records go last. Until then they keep other sprints out of the slots, and lead a later attempt here.
	for _, slot := range slots {
		if err := gitops.RemoveAll(slot); err != nil {
			return fmt.Errorf("remove the worktrees: %w", err)
		}
		removeEmptyParents(slot)
	}
	_, err = iter.MapErr(worktrees, func(w **gitops.Worktree) (struct{}, error) { return struct{}{}, (*w).Unregister(ctx) })
	return err
}

// removeEmptyParents removes the directory that held a slot if it is empty, and then the root, unless the user named that.
func removeEmptyParents(slot string) {
	pool := filepath.Dir(slot)
	_ = os.Remove(pool)
	for dir := filepath.Dir(pool); slices.Contains([]string{homeRoot, "worktrees", "scrum"}, filepath.Base(dir)); dir = filepath.Dir(dir) {
		if os.Remove(dir) != nil {
			return
		}
	}
}

// poolName is the same from whichever of its checkouts a repository is opened. It is never hidden.
func poolName(repo *gitops.Repository) string {
	name := strings.TrimLeft(filepath.Base(strings.TrimSuffix(repo.CommonDir, ".git")), ".")
	sum := sha256.Sum256([]byte(repo.CommonDir))
	return fmt.Sprintf("%s-%x", name, sum[:4])
}

// root holds the worktrees of all repositories.
func (r *Runner) root() string { return filepath.Dir(r.Dir) }

// homeRoot, in the home directory, holds the worktrees. Its name has no leading
// dot, since real test suites fail below a hidden directory.
const homeRoot = "scrum-worktrees"

// poolDir takes the setting workspace.root, which may be empty.
func poolDir(repo *gitops.Repository, root string) (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); root == "" && filepath.IsAbs(state) {
		root = filepath.Join(state, "scrum", "worktrees")
	}
	root = sandbox.FromHome(cmp.Or(root, "~/"+homeRoot))
	if !filepath.IsAbs(root) {
		return "", advice.Errorf("there is no place for worktrees").WithFix("set HOME, or workspace.root")
	}
	root = realpath.Of(root)
	if strings.HasPrefix(root+"/", repo.CommonDir+"/") {
		return "", advice.Errorf("the worktrees would lie in the git directory, at %s", root).WithFix("set workspace.root to a directory outside it")
	}
	return filepath.Join(root, poolName(repo)), nil
}

// Paths returns the directories of this machine that no record and no remote
// may hold, for jobs that run with that configuration.
func Paths(repo *gitops.Repository, config config.Config) localpath.Map {
	pool, _ := poolDir(repo, config.Workspace.Root) // with no place for worktrees, no job runs
	return localpath.New(repo, pool)
}
