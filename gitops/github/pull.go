package github

import (
	"context"
	"fmt"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/gitops"
)

// State is where a pull request stands.
type State string

// The states of a pull request.
const (
	StateOpen   State = "open"
	StateMerged State = "merged"
	// StateClosed is closed without a merge.
	StateClosed State = "closed"
)

// Mergeability is whether GitHub would merge a pull request now.
type Mergeability string

// What GitHub can think of a merge.
const (
	// Computing means that GitHub does not know yet: ask again.
	Computing Mergeability = "computing"
	Clean     Mergeability = "clean"
	// Conflicting also means that no pull_request workflow will run.
	Conflicting Mergeability = "conflicting"
	// Behind means that the base has moved, and that the rules want it merged in.
	Behind Mergeability = "behind"
	// Blocked means that a rule is not met, or that the pull request is a draft.
	Blocked Mergeability = "blocked"
)

// Branch is one side of a pull request.
type Branch struct {
	Name   string
	Commit gitops.Hash
}

// PullRequest is a pull request without its checks and its conversation.
type PullRequest struct {
	Number int
	URL    string
	Title  string
	// Body is without its marker.
	Body string
	// Marker is the key that the body claims to have been written with, or "".
	Marker string
	Author string
	State  State
	Draft  bool
	// Head may show the commit before a push for some seconds after it.
	Head Branch
	// Base has its branch's tip in a [Snapshot]. Elsewhere it has GitHub's note
	// of the tip, which can be months old.
	Base Branch
	// Fork is set where the head is in another repository, or in a deleted one.
	Fork bool
	// ForkURL is set where the fork's owner lets maintainers push to the head.
	ForkURL      string
	Mergeability Mergeability
	// MergeCommit is what the merge put on the base, and is empty before that.
	// After a squash or a rebase, the head is not among its ancestors.
	MergeCommit gitops.Hash
	MergedBy    string
	// Requested are the people whose review is awaited.
	Requested []string

	node string
}

// HeadRef returns the ref under which the repository serves the head, also of a fork.
func (p PullRequest) HeadRef() gitops.Ref {
	return gitops.Ref(fmt.Sprintf("refs/pull/%d/head", p.Number))
}

func pullOf(wire *rest.PullRequest) PullRequest {
	head, base := wire.GetHead(), wire.GetBase()
	pull := PullRequest{
		Number: wire.GetNumber(), URL: wire.GetHTMLURL(), Title: wire.GetTitle(), Author: wire.GetUser().GetLogin(),
		State: State(wire.GetState()), Draft: wire.GetDraft(), Mergeability: mergeabilityOf(wire),
		Head: Branch{Name: head.GetRef(), Commit: gitops.Hash(head.GetSHA())},
		Base: Branch{Name: base.GetRef(), Commit: gitops.Hash(base.GetSHA())},
		Fork: head.GetRepo().GetID() != base.GetRepo().GetID(), node: wire.GetNodeID(),
	}
	pull.Marker, pull.Body = unmark(wire.GetBody())
	if pull.Fork && wire.GetMaintainerCanModify() {
		pull.ForkURL = head.GetRepo().GetCloneURL()
	}
	// Until the merge, merge_commit_sha is a trial that is thrown away.
	if wire.GetMerged() {
		pull.State, pull.MergeCommit, pull.MergedBy = StateMerged, gitops.Hash(wire.GetMergeCommitSHA()), wire.GetMergedBy().GetLogin()
	}
	for _, user := range wire.RequestedReviewers {
		pull.Requested = append(pull.Requested, user.GetLogin())
	}
	return pull
}

func mergeabilityOf(wire *rest.PullRequest) Mergeability {
	switch {
	case wire.Mergeable == nil:
		return Computing
	case !*wire.Mergeable:
		return Conflicting
	}
	switch wire.GetMergeableState() {
	case "clean", "unstable", "has_hooks":
		return Clean
	case "behind":
		return Behind
	case "unknown":
		return Computing
	}
	return Blocked
}

// Pull reads a pull request.
func (c *Client) Pull(ctx context.Context, number int) (PullRequest, error) {
	wire, _, err := c.api.PullRequests.Get(ctx, c.Repo.Owner, c.Repo.Name, number)
	if err != nil {
		return PullRequest{}, c.failed(err, "read pull request #%d", number)
	}
	return pullOf(wire), nil
}
