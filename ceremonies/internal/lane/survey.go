package lane

import (
	"context"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Survey has the checks and every reviewer judge a story's commit at once, each
// whatever the others find, and returns its round with their results. It sends
// nothing back. The reports stay in the journal, so a second survey is free.
// With pr.checks: remote, ci gives the results of the checks.
func (l *Lane) Survey(ctx context.Context, story *sprints.Story, ci func(context.Context, gitops.Hash) (sprints.CheckResults, error)) (sprints.Round, error) {
	round := story.Round()
	var (
		judges  conc.WaitGroup
		lean    sprints.LeanVoted
		leanErr error
	)
	roles := []sprints.Role{sprints.Verifier, sprints.Critic}
	if l.Journal.State().ReviewModeOf(story) == sprints.LeanReview {
		judges.Go(func() { lean, leanErr = l.leanPanel(ctx, story) })
	} else {
		roles = append(roles, sprints.Panel()...)
	}
	round.Reviews = make([]sprints.Review, len(roles))
	errs := make([]error, len(roles)+1)
	for i, role := range roles {
		judges.Go(func() { round.Reviews[i], errs[i] = l.judge(ctx, story, role) })
	}
	if l.Journal.State().Config.ChecksRemotely() {
		round.Checks, errs[len(roles)] = ci(ctx, round.Head)
	} else {
		round.Checks, errs[len(roles)] = l.Team.Check(ctx, caller.Subject{Story: story.ID, Product: round.Claim.Product, Parent: round.Head})
	}
	judges.Wait()
	round = round.With(lean)
	round.Panel = new(sprints.Count(round.Votes()))
	return round, gravest(append(errs, leanErr))
}

func (l *Lane) judge(ctx context.Context, story *sprints.Story, role sprints.Role) (sprints.Review, error) {
	switch role {
	case sprints.Verifier:
		return l.verifier(ctx, story)
	case sprints.Critic:
		return l.critic(ctx, story)
	default:
		return l.voter(ctx, story, role)
	}
}
