package inspect

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Standup is how a sprint stands now.
type Standup struct {
	sprints.State
	// Driven means that a driver is alive.
	Driven    bool
	Worktrees []string
	// BranchAt is where the sprint branch really is, and empty if it is gone.
	BranchAt gitops.Hash
	// Drift says how the spec's file differs from what is bound, if it does.
	Drift string
}

// Status reads a sprint, and writes nothing.
func Status(ctx context.Context, repo *gitops.Repository, id sprints.ID) (Standup, error) {
	// The lock is looked at first, so that a sprint which closes meanwhile is not shown as crashed.
	standup := Standup{Driven: journal.Driven(repo, id)}
	j, err := journal.Open(ctx, repo, id)
	if err != nil {
		return standup, err
	}
	if standup.State = j.State(); !standup.Finished() {
		standup.Drift = settings.Drift(repo, standup.Binding)
	}
	if standup.BranchAt, err = repo.ReadRef(ctx, gitops.BranchRef(standup.Branch)); err != nil {
		return standup, err
	}
	standup.Worktrees, err = pool.Worktrees(repo, id)
	return standup, err
}
