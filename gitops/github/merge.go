package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/gitops"
)

// MergeMethod is how a pull request's commits reach its base.
type MergeMethod string

// The ways to merge.
const (
	MethodMerge  MergeMethod = "merge"
	MethodSquash MergeMethod = "squash"
	MethodRebase MergeMethod = "rebase"
)

var mergeMethods = []MergeMethod{MethodMerge, MethodSquash, MethodRebase}

// Outcome is the result of a call to Merge.
type Outcome string

// The outcomes of a merge.
const (
	Merged Outcome = "merged"
	// Enqueued is not merged: watch for the state to change, or for the pull
	// request to stop being Queued.
	Enqueued Outcome = "enqueued"
	// HeadMoved means that the head is not the commit that was checked.
	HeadMoved    Outcome = "head-moved"
	NotMergeable Outcome = "not-mergeable"
	// Retry means that the same call may work in a moment.
	Retry Outcome = "retry"
)

// MergeResult is an Outcome with its details.
type MergeResult struct {
	Outcome Outcome
	// Commit is what the merge put on the base.
	Commit gitops.Hash
	// Reason explains NotMergeable and Retry.
	Reason string
}

// Merge merges the pull request only if its head is that commit. Where the base has
// a merge queue it enqueues instead, and the queue picks the method. It never uses
// an administrator's right to bypass the rules.
func (c *Client) Merge(ctx context.Context, number int, head gitops.Hash, method MergeMethod) (MergeResult, error) {
	pull, err := c.Pull(ctx, number)
	if err != nil {
		return MergeResult{}, err
	}
	if result, ok := knownResult(pull, head); ok {
		return result, nil
	}
	state, err := c.pullState(ctx, number)
	switch {
	case err != nil:
		return MergeResult{}, err
	case state.IsInMergeQueue:
		return MergeResult{Outcome: Enqueued}, nil
	case state.IsMergeQueueEnabled:
		return c.enqueue(ctx, pull)
	case pull.Mergeability == Computing:
		return MergeResult{Outcome: Retry, Reason: "GitHub is still working out whether it can be merged"}, nil
	case pull.Mergeability != Clean:
		return MergeResult{Outcome: NotMergeable, Reason: fmt.Sprintf("the pull request is %s", pull.Mergeability)}, nil
	}
	made, _, err := c.api.PullRequests.Merge(ctx, c.Repo.Owner, c.Repo.Name, number, "", &rest.PullRequestOptions{SHA: string(head), MergeMethod: string(method)})
	if err != nil {
		return c.afterFailedMerge(ctx, pull, err)
	}
	return MergeResult{Outcome: Merged, Commit: gitops.Hash(made.GetSHA())}, nil
}

// knownResult returns the result where the pull request itself shows it.
func knownResult(pull PullRequest, head gitops.Hash) (MergeResult, bool) {
	switch {
	case pull.Head.Commit != head:
		return MergeResult{Outcome: HeadMoved}, true
	case pull.State == StateMerged:
		return MergeResult{Outcome: Merged, Commit: pull.MergeCommit}, true
	case pull.State == StateClosed:
		return MergeResult{Outcome: NotMergeable, Reason: "the pull request is closed"}, true
	}
	return MergeResult{}, false
}

func (c *Client) enqueue(ctx context.Context, pull PullRequest) (MergeResult, error) {
	defer c.details.Delete(pull.Number) // REST shows no sign of this change.
	if err := c.graph(ctx, enqueueMutation, variables{ID: pull.node, Head: pull.Head.Commit}, nil); err != nil {
		return c.afterFailedMerge(ctx, pull, err)
	}
	return MergeResult{Outcome: Enqueued}, nil
}

// afterFailedMerge rereads the pull request before it reports the failure: the reply
// may have been lost, or somebody else may have been quicker.
func (c *Client) afterFailedMerge(ctx context.Context, before PullRequest, failure error) (MergeResult, error) {
	pull, err := c.Pull(ctx, before.Number)
	if err != nil {
		return MergeResult{}, err
	}
	if result, ok := knownResult(pull, before.Head.Commit); ok {
		return result, nil
	}
	switch {
	case hasStatus(failure, http.StatusConflict):
		return MergeResult{Outcome: HeadMoved}, nil
	case errors.Is(failure, ErrUnavailable):
		return MergeResult{Outcome: Retry, Reason: "GitHub did not answer"}, nil
	case !hasStatus(failure, http.StatusMethodNotAllowed, http.StatusUnprocessableEntity):
		return MergeResult{}, c.failed(failure, "merge #%d", pull.Number)
	case hasMessage(failure, "base branch was modified"), hasMessage(failure, "already in progress"), pull.Mergeability == Computing:
		return MergeResult{Outcome: Retry, Reason: apiErrorIn(failure).message}, nil
	}
	return MergeResult{Outcome: NotMergeable, Reason: apiErrorIn(failure).message}, nil
}

// Rules is what a branch requires of a pull request, from its rulesets and
// from the part of classic protection that needs no administrator to read.
type Rules struct {
	// Checks are the names that must pass, sorted.
	Checks []string
	// Approvals is how many the rulesets ask for. What classic protection asks
	// for shows only in an [Approval]'s verdict.
	Approvals int
	// ApproveLastPush means that an approval of an earlier commit is not enough.
	ApproveLastPush bool
	ResolveThreads  bool
	MergeQueue      bool
	// MergeMethods are those that both the repository and the branch allow.
	MergeMethods []MergeMethod
}

// rule is read by hand, since go-github fails on any type that it does not know.
type rule struct {
	Type       string
	Parameters struct {
		Checks          []struct{ Context string } `json:"required_status_checks"`
		Approvals       int                        `json:"required_approving_review_count"`
		ApproveLastPush bool                       `json:"require_last_push_approval"`
		ResolveThreads  bool                       `json:"required_review_thread_resolution"`
		MergeMethods    []MergeMethod              `json:"allowed_merge_methods"`
	}
}

func (r *Rules) add(one rule) {
	for _, check := range one.Parameters.Checks {
		r.Checks = append(r.Checks, check.Context)
	}
	r.Approvals = max(r.Approvals, one.Parameters.Approvals)
	r.ApproveLastPush = r.ApproveLastPush || one.Parameters.ApproveLastPush
	r.ResolveThreads = r.ResolveThreads || one.Parameters.ResolveThreads
	r.MergeQueue = r.MergeQueue || one.Type == "merge_queue"
	r.MergeMethods = slices.DeleteFunc(r.MergeMethods, func(method MergeMethod) bool {
		allowed := one.Parameters.MergeMethods
		return len(allowed) > 0 && !slices.Contains(allowed, method) || one.Type == "required_linear_history" && method == MethodMerge
	})
}

// Rules reads the rules of a branch. It returns ErrNotFound if the repository
// has no such branch.
func (c *Client) Rules(ctx context.Context, branch string) (Rules, error) {
	rules, _, err := c.rulesAndTip(ctx, branch)
	return rules, err
}

func (c *Client) rulesAndTip(ctx context.Context, name string) (Rules, gitops.Hash, error) {
	var branch branchReply
	if _, err := c.call(ctx, http.MethodGet, c.path("branches/%s", url.PathEscape(name)), nil, &branch); err != nil {
		return Rules{}, "", c.failed(err, "read the branch %s", name)
	}
	rules := Rules{MergeMethods: slices.Clone(c.Access.MergeMethods), Checks: branch.Protection.Required.Contexts}
	rulesets, err := optional(c, "rulesets", func() ([]rule, error) {
		return list[rule](ctx, c, c.path("rules/branches/%s", url.PathEscape(name)))
	})
	if err != nil {
		return Rules{}, "", c.failed(err, "read the rules of the branch %s", name)
	}
	for _, one := range rulesets {
		rules.add(one)
	}
	slices.Sort(rules.Checks)
	rules.Checks = slices.Compact(rules.Checks)
	return rules, branch.Commit.SHA, nil
}

type branchReply struct {
	Commit     struct{ SHA gitops.Hash }
	Protection struct {
		Required struct{ Contexts []string } `json:"required_status_checks"`
	}
}
