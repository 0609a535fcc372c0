package masterplan

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/rebase"
	"github.com/scrum-cli/scrum/sprints/roadmap"
)

// Sync takes a plan's journal from the remote if that is ahead, and then pushes this clone's.
func Sync(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, id sprints.ID, theirs bool) (journal.Taken, error) {
	taken, err := pullrequest.Fetch(ctx, repo, remote, id, theirs, rebase.PlanOnto, placeBranch)
	if err != nil {
		return taken, err
	}
	j, err := journal.OpenOf[roadmap.State](ctx, repo, id)
	if err != nil {
		return taken, err
	}
	state, head := j.Head()
	return taken, pullrequest.Push(ctx, remote, id, head, map[gitops.Ref]gitops.Hash{journal.Ref(id, "shared", string(state.Tip)): state.Tip})
}

func placeBranch(ctx context.Context, repo *gitops.Repository, state roadmap.State) error {
	return branchOf(repo, state).SyncIfPresent(ctx)
}
