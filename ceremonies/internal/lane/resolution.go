package lane

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// resolution measures a claim against the automatic merge of the story's reviewed
// commit. It returns nil where the whole story has to be reviewed.
func (l *Lane) resolution(ctx context.Context, story *sprints.Story, claim pipeline.Claim) (*pipeline.Resolution, error) {
	round, found := story.ReviewedRound()
	if !found {
		return nil, nil
	}
	reviewed := round.Claim.Commit
	if _, err := l.Repo.Resolve(ctx, string(reviewed)); errors.Is(err, gitops.ErrNotFound) {
		// It stayed in another clone.
		return nil, nil
	}
	merged, err := l.Repo.Merge(ctx, reviewed, claim.Base, l.Journal.State().Rules.Hidden...)
	if err != nil {
		return nil, err
	}
	patch, tooLarge, err := l.Repo.Patch(ctx, gitops.PatchOptions{From: merged.Tree, To: claim.Commit, Limit: pipeline.MaxResolution})
	if err != nil || tooLarge || len(merged.Conflicts) > pipeline.MaxProofItems {
		return nil, err
	}
	return &pipeline.Resolution{
		Reviewed: reviewed, Conflicts: immutable.Map(merged.Conflicts, l.Secrets.Redact), Automatic: patch == "" && len(merged.Conflicts) == 0,
	}, nil
}
