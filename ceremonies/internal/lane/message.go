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

// foreignCommits refuses a claim that has taken in the base branch unasked. Squashed,
// the commits of others would land as the story's, and the story under their message.
func (l *Lane) foreignCommits(ctx context.Context, state sprints.State, claim pipeline.Claim) (string, error) {
	branch := sprints.FollowedBranch(state)
	if branch == "" || !state.Squashes() {
		return "", nil
	}
	for _, ref := range []gitops.Ref{gitops.BranchRef(branch), gitops.Ref("refs/remotes/" + state.Config.PR.Remote + "/" + branch)} {
		base, _ := l.Repo.ReadRef(ctx, ref)
		if base == "" || base == state.DiffBase() {
			continue
		}
		shared, err := l.Repo.MergeBase(ctx, base, claim.Commit)
		if errors.Is(err, gitops.ErrNotFound) {
			continue
		} else if err != nil {
			return "", err
		}
		if known, err := l.Repo.IsAncestor(ctx, shared, claim.Base); err != nil || !known {
			return fmt.Sprintf("DONE was refused: the story's branch has commits of %s that the sprint lacks, up to %s.\n\n"+
				"Take them out, as with `git rebase --onto %s %[2]s`. The sprint checks its own merge with %[1]s before the audit.",
				branch, shared.Short(), claim.Base.Short()), err
		}
	}
	return "", nil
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
	plain := slices.DeleteFunc(slices.Clone(all), func(c gitops.Commit) bool { return len(c.Parents) > 1 })
	if len(plain) == 0 {
		return all[len(all)-1:], nil
	}
	if !l.Journal.State().Squashes() {
		return plain, nil
	}
	// A commit of the program's own holds what was left uncommitted, and describes the story least well.
	first := max(slices.IndexFunc(plain, func(c gitops.Commit) bool { return !c.IsScratch() }), 0)
	return plain[first : first+1], nil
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
