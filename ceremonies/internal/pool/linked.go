package pool

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// linkedWorktreesOf returns the worktrees that the first release left of a sprint.
func linkedWorktreesOf(repo *gitops.Repository, sprint sprints.ID) ([]gitops.LinkedWorktree, error) {
	worktrees, err := repo.LinkedWorktrees()
	return slices.DeleteFunc(worktrees, func(w gitops.LinkedWorktree) bool { return !isInSprintDir(w.Dir, sprint) }), err
}

// isInSprintDir reports whether a worktree lies where the first release put a sprint's.
// It goes by the end of the path, since the root or the repository may have moved.
func isInSprintDir(dir string, sprint sprints.ID) bool {
	return regexp.MustCompile(`-[0-9a-f]{8}/` + regexp.QuoteMeta(gitops.RefSafe(string(sprint))) + `/\d+$`).MatchString(dir)
}

// adoptLinked migrates those worktrees, and the calls that were left open in them.
func (r *Runner) adoptLinked(ctx context.Context, open []openCall) error {
	linked, err := linkedWorktreesOf(r.Repo, r.Sprint)
	if err != nil || len(linked) == 0 {
		return err
	}
	for _, c := range open {
		if err := moveOutput(r.callDir(c.ID)); err != nil {
			return err
		}
	}
	for _, worktree := range linked {
		err = errors.Join(err, worktree.Adopt(ctx))
	}
	return err
}

// dropLinkedBranch deletes the branch of a call of the first release, if all that it holds was saved.
func (r *Runner) dropLinkedBranch(ctx context.Context, branch string, saved gitops.Hash) error {
	if branch == "" {
		return nil
	}
	holder, err := r.Repo.CheckedOutAt(ctx, branch)
	if err == nil && holder == "" {
		_ = r.Repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: gitops.BranchRef(branch), Old: saved}) // one that stands elsewhere stays
	}
	return err
}

// moveOutput moves what an agent of the first release wrote at the top of its call's directory.
func moveOutput(dir string) error {
	err := os.MkdirAll(call.Output(dir), 0o755)
	for _, name := range []string{outboxFile, "usage.json"} {
		if from := filepath.Join(dir, name); exists(from) {
			err = errors.Join(err, os.Rename(from, filepath.Join(call.Output(dir), name)))
		}
	}
	return err
}
