package pullrequest

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// artifactRefs returns the refs that carry the artifacts which another clone may
// have to put in the record. Those of rounds that went back stay here.
func artifactRefs(ctx context.Context, repo *gitops.Repository, state sprints.State) (map[gitops.Ref]gitops.Hash, error) {
	sets := state.Calls.Thread(calls.Assignee{Role: roles.Auditor}).Artifacts()
	sets = append(sets, state.Audit().Artifacts...)
	for _, story := range state.Stories {
		for _, round := range story.Rounds {
			if round.Finished() || round.Rejection == nil && !round.Recalled {
				sets = append(sets, round.Artifacts...)
			}
		}
	}
	refs := map[gitops.Ref]gitops.Hash{}
	for _, set := range sets {
		if set.Commit == "" {
			continue
		}
		if _, err := repo.ReadCommit(ctx, set.Commit); err == nil {
			refs[journal.SharedRef(state.ID, set.Commit)] = set.Commit
		} else if !errors.Is(err, gitops.ErrNotFound) {
			return nil, err
		}
	}
	return refs, nil
}
