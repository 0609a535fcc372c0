package lane

import (
	"context"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Survey has the checks and every reviewer judge a story's commit at once, each
// whatever the others find, and returns its round with their results. It sends
// nothing back. The reports stay in the journal, so a second survey is free.
// With pr.checks: remote, ci gives the results of the checks.
func (l *Lane) Survey(ctx context.Context, story *sprints.Story, ci func(context.Context, gitops.Hash) (pipeline.CheckResults, error)) (sprints.Round, error) {
	round := story.Round()
	var (
		judges  conc.WaitGroup
		lean    sprints.LeanVoted
		leanErr error
	)
	list := []roles.Role{roles.Verifier, roles.Critic}
	if l.Journal.State().ReviewModeOf(story) == config.LeanReview {
		judges.Go(func() { lean, leanErr = l.leanPanel(ctx, story) })
	} else {
		list = append(list, roles.Panel()...)
	}
	round.Reviews = make([]pipeline.Review, len(list))
	errs := make([]error, len(list)+1)
	for i, role := range list {
		judges.Go(func() { round.Reviews[i], errs[i] = l.judge(ctx, story, role) })
	}
	if l.Journal.State().Config.ChecksRemotely() {
		round.Checks, errs[len(list)] = ci(ctx, round.Head)
	} else {
		round.Checks, errs[len(list)] = l.Caller.Check(ctx, caller.Subject{Story: story.ID, Product: round.Claim.Product, Parent: round.Head})
	}
	judges.Wait()
	round = round.With(lean)
	round.Panel = new(pipeline.Count(round.Votes()))
	return round, gravest(append(errs, leanErr))
}

func (l *Lane) judge(ctx context.Context, story *sprints.Story, role roles.Role) (pipeline.Review, error) {
	switch role {
	case roles.Verifier:
		return l.verifier(ctx, story)
	case roles.Critic:
		return l.critic(ctx, story)
	default:
		return l.voter(ctx, story, role)
	}
}
