package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
)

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
