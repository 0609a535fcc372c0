package lane

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// settle does an implementer's work where that is only a merge whose conflicts are all
// in lists, such as a changelog. It reports whether it has recorded the round's claim.
func (l *Lane) settle(ctx context.Context, story *sprints.Story) (settled bool, err error) {
	state, round := l.Journal.State(), story.Round()
	other := state.OwedMerge(story)
	if other == "" {
		return false, nil
	}
	merged, err := l.Repo.Merge(ctx, round.Head, other, state.Rules.Hidden...)
	if err != nil || len(merged.Conflicts) > 0 || len(merged.Settled) == 0 {
		return false, err
	}
	commit := gitops.CommitOptions{Tree: merged.Tree, Parents: []gitops.Hash{round.Head, other}}
	subject := fmt.Sprintf("Merge commit '%s' into %s", other.Short(), caller.StoryBranch(state, story.ID))
	commit.Message, err = l.Queue.OwnMessage(ctx, caller.Subject{Story: story.ID, Product: merged.Tree, Parent: round.Head}, subject)
	if _, setupFails := errors.AsType[*mergequeue.Rejection](err); setupFails {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if round.Head, err = l.Repo.CommitTree(ctx, commit); err != nil {
		return false, err
	}

	claim, _, err := l.describeClaim(ctx, round, state.Tip)
	if err != nil {
		return false, err
	}
	claim.Verdict = verdicts.Done
	claim.Report = fmt.Sprintf("The program merged %s, and kept the entries of both sides in %s.", other.Short(), strings.Join(merged.Settled, ", "))
	claim.Tests = story.StandingTests()
	if refusal, err := l.passMessages(ctx, story, &claim); err != nil || refusal.Reason != "" {
		return false, err
	}
	if claim.Resolves, err = l.resolution(ctx, story, claim); err != nil {
		return false, err
	}
	return true, l.Journal.Record(ctx, sprints.Claimed{Story: story.ID, Claim: claim})
}
