package pullrequest

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// TakeOver fetches and pins what a sprint needs to carry on another's pull request.
func (h *Hub) TakeOver(ctx context.Context, state sprints.State, pr github.PullRequest) (taken sprints.Takeover, err error) {
	taken = sprints.Takeover{Number: pr.Number, URL: pr.URL, Branch: pr.Head.Name}
	if taken.Head, err = h.Fetch(ctx, pr.HeadRef()); err != nil {
		return taken, err
	}
	base, err := h.baseOf(ctx, pr)
	if err != nil {
		return taken, err
	}
	if taken.Head == "" || base == "" {
		return taken, fmt.Errorf("the commits of %s are not on the remote %s: try again in a moment", pr.URL, h.Remote.Name)
	}
	if pr.State == github.StateMerged {
		taken.Merged = mergedBy(pr)
		if taken.Completes, err = h.repo.IsAncestor(ctx, pr.MergeCommit, state.Tip); err != nil || taken.Completes {
			return taken, err
		}
	}
	if taken.Work, err = h.squash(ctx, base, taken); err != nil {
		return taken, err
	}
	pin := func(commit gitops.Hash) gitops.RefUpdate {
		return gitops.RefUpdate{Ref: journal.SharedRef(state.ID, commit), New: commit, Force: true}
	}
	return taken, h.repo.UpdateRefs(ctx, pin(taken.Head), pin(taken.Work))
}

// baseOf returns the tip of a pull request's base, as it was before any merge.
func (h *Hub) baseOf(ctx context.Context, pr github.PullRequest) (gitops.Hash, error) {
	if pr.State != github.StateMerged {
		return h.Fetch(ctx, gitops.BranchRef(pr.Base.Name))
	}
	// The base may have been deleted since.
	if err := h.Remote.Fetch(ctx, gitops.Refspec{From: string(pr.MergeCommit), To: fetchedRoot + "merge"}); err != nil {
		return "", err
	}
	return h.repo.Resolve(ctx, string(pr.MergeCommit)+"^")
}

// squash makes one commit of a pull request's changes, without the old sprint's documents and history.
func (h *Hub) squash(ctx context.Context, base gitops.Hash, taken sprints.Takeover) (gitops.Hash, error) {
	shared, err := h.repo.MergeBase(ctx, base, taken.Head)
	if err != nil {
		return "", err
	}
	commit := func(of gitops.Hash, message string, parents ...gitops.Hash) (gitops.Hash, error) {
		tree, err := product.Tree(ctx, h.repo, of)
		if err != nil {
			return "", err
		}
		return h.repo.CommitTree(ctx, gitops.CommitOptions{Tree: tree, Parents: parents, Message: message})
	}
	before, err := commit(shared, fmt.Sprintf("The product before #%d\n", taken.Number))
	if err != nil {
		return "", err
	}
	return commit(taken.Head, fmt.Sprintf("Take over the work of #%d\n", taken.Number), before)
}

// storyBranch names the head branch of a story's pull request.
func storyBranch(state sprints.State, id backlog.StoryID) string {
	if pull := state.Pull(id); pull.IsTakenOver() {
		return pull.Takeover.Branch
	}
	return caller.StoryBranch(state, id)
}
