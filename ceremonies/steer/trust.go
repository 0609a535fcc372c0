package steer

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// TrustScore computes the score from the repository's finished sprints.
func TrustScore(ctx context.Context, repo *gitops.Repository) (stats.TrustScore, error) {
	ids, err := journal.List(ctx, repo)
	return stats.ScoreTrust(journal.States(ctx, repo, ids)), err
}

// SetTrust changes a sprint's trust level from its next boundary on, also while it runs.
// Force allows a fall of several levels that the trust score does not.
func SetTrust(ctx context.Context, repo *gitops.Repository, id sprints.ID, to phases.Trust, reason string, force bool) (sprints.State, error) {
	score, err := TrustScore(ctx, repo)
	if err != nil {
		return sprints.State{}, err
	}
	return user.Record(ctx, repo, id, user.Action{
		Texts: []*string{&reason},
		Decide: func(state sprints.State) ([]sprints.Fact, error) {
			return []sprints.Fact{sprints.TrustChanged{From: state.Trust, To: to, Reason: reason, Score: score.Score, Forced: force}}, nil
		},
	})
}
