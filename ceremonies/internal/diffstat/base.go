package diffstat

import (
	"cmp"
	"context"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/summary"
)

// latestBase returns the newest commit of the base that the sprint has merged in.
func latestBase(ctx context.Context, repo *gitops.Repository, scope summary.Scope) (gitops.Hash, error) {
	base := scope.Base
	for _, incoming := range scope.Incoming {
		candidates, err := baseCandidates(ctx, repo, incoming, cmp.Or(scope.FirstLanding, scope.Tip))
		if err != nil {
			return "", err
		}
		for _, candidate := range candidates {
			newer, err := repo.IsAncestor(ctx, base, candidate)
			if err != nil {
				return "", err
			}
			if newer {
				base = candidate
			}
		}
	}
	return base, nil
}

// baseCandidates returns an incoming commit that has none of the sprint's own
// work. One that has was pushed to the sprint's branch, and may itself merge the
// base, as GitHub's "Update branch" does: then it returns what that merges.
func baseCandidates(ctx context.Context, repo *gitops.Repository, incoming summary.Incoming, own gitops.Hash) ([]gitops.Hash, error) {
	if pushed, err := repo.IsAncestor(ctx, own, incoming.Commit); err != nil || !pushed {
		return []gitops.Hash{incoming.Commit}, err
	}
	commits, err := repo.Commits(ctx, gitops.Range{From: incoming.Onto, To: incoming.Commit})
	if err != nil {
		return nil, err
	}
	var candidates []gitops.Hash
	for _, commit := range commits {
		if len(commit.Parents) < 2 {
			continue
		}
		hasOwn, err := repo.IsAncestor(ctx, own, commit.Parents[1])
		if err != nil {
			return nil, err
		}
		if !hasOwn {
			candidates = append(candidates, commit.Parents[1])
		}
	}
	return candidates, nil
}
