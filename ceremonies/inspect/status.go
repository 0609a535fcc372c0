package inspect

import (
	"context"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
)

// State reads a sprint's journal.
func State(ctx context.Context, repo *gitops.Repository, id sprints.ID) (sprints.State, error) {
	j, err := journal.Open(context.WithoutCancel(ctx), repo, id)
	if err != nil {
		return sprints.State{}, err
	}
	return j.State(), nil
}

// Status says how a sprint stands now, in its journal and in the repository.
func Status(ctx context.Context, repo *gitops.Repository, id sprints.ID) (overview.Sprint, error) {
	// The lock is looked at first, so that a sprint which closes meanwhile is not shown as crashed.
	driven := journal.Driven(repo, id)
	state, err := State(ctx, repo, id)
	if err != nil {
		return overview.Sprint{}, err
	}
	sprint := overview.Of(state, driven, time.Now())
	if sprint.Spec != nil && !sprint.Finished {
		sprint.Spec.Drift = settings.Drift(repo, state.Binding)
	}
	if sprint.BranchAt, err = repo.ReadRef(ctx, gitops.BranchRef(sprint.Branch)); err != nil {
		return sprint, err
	}
	worktrees, err := pool.Worktrees(repo, id)
	sprint.Worktrees = immutable.OrEmpty(worktrees)
	return sprint, err
}
