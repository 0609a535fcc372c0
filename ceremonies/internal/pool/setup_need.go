package pool

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// setupNeed says which earlier run of workspace.setup can serve a job. A setup
// may generate code from any file, so a job that decides anything by running
// the tests needs one that was made from its own tree.
type setupNeed struct {
	// tree is the product tree that the job sees. It is empty for a draft.
	tree gitops.Hash
	// exact refuses a setup that was made from another tree.
	exact bool
	// borrows takes the parent's setup instead, and runs none on the job's own files.
	borrows bool
	// parent is the product tree of parentCommit. For an experiment on a story
	// that is the story's own, whose setup later checks will want again.
	parent, parentCommit gitops.Hash
}

func (n setupNeed) isFrom(tree gitops.Hash) bool { return tree != "" && tree == n.tree }

func (n setupNeed) accepts(stamp setupStamp) bool {
	if n.borrows {
		return n.isParent(stamp.Tree)
	}
	return !stamp.Lent && (!n.exact || n.isFrom(stamp.Tree))
}

func (n setupNeed) isParent(tree gitops.Hash) bool { return tree != "" && tree == n.parent }

// leavesFiles reports whether a worktree can hold untracked files when a job starts.
func (r *Runner) leavesFiles() bool { return r.Config.Workspace.Setup != "" || len(r.keep) > 0 }

// productOf leaves out the documents that an auditor is given, which no setup depends on.
func (r *Runner) productOf(ctx context.Context, commit gitops.Hash) (gitops.Hash, error) {
	return product.Tree(ctx, r.Repo, commit, []string{r.Sprint.Dir()})
}

func (r *Runner) setupNeedAt(ctx context.Context, commit gitops.Hash) (setupNeed, error) {
	if !r.leavesFiles() {
		return setupNeed{}, nil
	}
	tree, err := r.productOf(ctx, commit)
	return setupNeed{tree: tree}, err
}

func (r *Runner) setupNeedOfCall(ctx context.Context, c job.Call) (setupNeed, error) {
	if c.Draft != "" {
		return setupNeed{}, nil
	}
	need, err := r.setupNeedAt(ctx, c.Commit)
	need.exact = need.tree != "" && (c.Role.Profile().Review == roles.Rulings || c.Role == roles.Auditor || c.Role == roles.GateMeasurer)
	return need, err
}

func (r *Runner) setupNeedOfCheck(ctx context.Context, check job.Check) (setupNeed, error) {
	need, err := r.setupNeedAt(ctx, check.Commit)
	if err != nil || need.tree == "" {
		return need, err
	}
	need.exact = true
	commit, err := r.Repo.ReadCommit(ctx, check.Commit)
	if err != nil || len(commit.Parents) == 0 {
		return need, err
	}
	// A shallow clone may lack the parent, and then no worktree has its setup.
	if parent, err := r.productOf(ctx, commit.Parents[0]); err == nil {
		need.parent, need.parentCommit, need.borrows = parent, commit.Parents[0], check.ExpectFailure
	}
	return need, nil
}

func staleSetupHint(command string) string {
	return fmt.Sprintf("The worktree's setup, `%s`, last ran on another commit. If a build or a test fails on something that it installs or generates, run it again before you conclude anything.", command)
}
