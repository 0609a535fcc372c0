package inspect

import (
	"context"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Branches says where a sprint's branch and its local base branch stand now. One that this clone lacks is empty.
type Branches struct {
	Own, Base gitops.Hash
}

// ReadBranches takes a branch that cannot be read for a missing one.
func ReadBranches(ctx context.Context, repo *gitops.Repository, state sprints.State) (found Branches) {
	found.Own, _ = repo.ReadRef(ctx, gitops.BranchRef(state.Branch))
	if state.BaseBranch != "" {
		found.Base, _ = repo.ReadRef(ctx, gitops.BranchRef(state.BaseBranch))
	}
	return found
}
