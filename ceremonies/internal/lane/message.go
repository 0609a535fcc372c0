package lane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// passMessages has the project's hook rule on each message that the claim would put
// on the branch, and gives the claim the one that it lands with. The Reason is empty if all pass.
func (l *Lane) passMessages(ctx context.Context, story *sprints.Story, claim *pipeline.Claim) (pipeline.Rejection, error) {
	commits, err := l.landingCommits(ctx, story, *claim)
	if err != nil {
		return pipeline.Rejection{}, err
	}
	for _, commit := range commits {
		message, reason, err := l.passMessage(ctx, story, *claim, commit)
		if rejection, ok := errors.AsType[*mergequeue.Rejection](err); ok {
			return checkRejection(story, *claim, *rejection.Failure), nil
		}
		if err != nil || reason != "" {
			return pipeline.Rejection{Step: pipeline.StepClaim, Reason: reason}, err
		}
		if claim.Message == "" {
			claim.Message = message
		}
		if claim.Author == "" && !commit.IsScratch() {
			claim.Author = commit.Author
		}
	}
	return pipeline.Rejection{}, nil
}

// landingCommits returns the claim's commits whose messages come onto the branch, oldest first.
func (l *Lane) landingCommits(ctx context.Context, story *sprints.Story, claim pipeline.Claim) ([]gitops.Commit, error) {
	if story.Round().Incoming != "" && l.Journal.State().Squashes() {
		// It lands as a merge, with the program's own message.
		return nil, nil
	}
	all, err := l.Repo.Commits(ctx, gitops.Range{From: claim.Base, To: claim.Commit})
	if err != nil || len(all) == 0 {
		return nil, err
	}
	// A commit of the program's own holds what was left uncommitted, and describes nothing.
	written := slices.DeleteFunc(slices.Clone(all), func(c gitops.Commit) bool { return len(c.Parents) > 1 || c.IsScratch() })
	switch {
	case len(written) == 0:
		return all[len(all)-1:], nil
	case l.Journal.State().Squashes():
		return written[:1], nil
	default:
		return written, nil
	}
}

// passMessage returns a commit's message as the hook leaves it, or else the reason to send the story back.
func (l *Lane) passMessage(ctx context.Context, story *sprints.Story, claim pipeline.Claim, commit gitops.Commit) (message, reason string, err error) {
	squashes := l.Journal.State().Squashes()
	refuse := func(why string) string {
		fix := "Every commit lands with its own message."
		if squashes {
			fix = "The story lands as one commit, with the message of its first."
		}
		return fmt.Sprintf("DONE was refused: in %s, %s\n\n%s To replace them all, run `git reset --soft %s` and commit again.", commit.Hash.Short(), why, fix, claim.Base.Short())
	}
	switch signsOff, err := l.Repo.SignsOff(ctx); {
	case err != nil:
		return "", "", err
	case commit.Subject() == "":
		return "", refuse("the message is empty."), nil
	case len(commit.Message) > gitops.MaxMessage/2:
		return "", refuse(fmt.Sprintf("the message is over the limit of %d KiB.", gitops.MaxMessage>>11)), nil
	case signsOff && !squashes && !strings.Contains(commit.Message, "\nSigned-off-by: "):
		return "", refuse("the message has no Signed-off-by line, which `git commit -s` adds."), nil
	}
	message, err = l.Queue.PassMessage(ctx, caller.Subject{Story: story.ID, Product: claim.Product, Parent: claim.Commit}, commit.Message)
	if refusal, ok := errors.AsType[*mergequeue.HookRefusal](err); ok {
		return "", refuse(refusal.Error()), nil
	}
	return message, "", err
}
