package inspect

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// ChooseToRevise is Choose for a revision: without a name it picks the latest sprint
// that has closed, and also returns the others that it could have picked.
func ChooseToRevise(ctx context.Context, repo *gitops.Repository, name string) (id sprints.ID, passedOver []sprints.ID, err error) {
	return chooseUnmerged(ctx, repo, name, func(s sprints.State) bool { return len(s.Tags) > 0 })
}

// ChooseToUpdate is ChooseToRevise for a check against the base, which an open sprint can have too.
func ChooseToUpdate(ctx context.Context, repo *gitops.Repository, name string) (id sprints.ID, passedOver []sprints.ID, err error) {
	return chooseUnmerged(ctx, repo, name, func(s sprints.State) bool { return sprints.RequireBase(s) == nil })
}

func chooseUnmerged(ctx context.Context, repo *gitops.Repository, name string, eligible func(sprints.State) bool) (sprints.ID, []sprints.ID, error) {
	usual, _, err := Choose(ctx, repo, name)
	if err != nil || name != "" {
		return usual, nil, err
	}
	ids, err := journal.List(ctx, repo)
	if err != nil {
		return "", nil, err
	}
	readings := journal.ReadAll(ctx, repo, ids)
	if err := journal.Newer(readings); err != nil {
		return "", nil, fmt.Errorf("%w, or name another sprint", err)
	}
	var found []sprints.ID
	for _, state := range journal.Readable(readings) {
		if eligible(state) && state.Status(false) != sprints.StatusAborted && state.Pull("").Outcome != sprints.PullMerged {
			found = append(found, state.ID)
		}
	}
	if len(found) == 0 {
		// The command's refusal then says what is wrong with that one.
		return usual, nil, nil
	}
	return found[len(found)-1], found[:len(found)-1], nil
}
