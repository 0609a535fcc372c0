package github

import (
	"maps"
	"slices"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/gitops"
)

// Decision is whether the reviews let a pull request through.
type Decision string

// The decisions on a pull request.
const (
	// Approved means that the repository's demands are met, which they may be
	// with no review at all.
	Approved         Decision = "approved"
	ReviewRequired   Decision = "review-required"
	ChangesRequested Decision = "changes-requested"
)

// Stance is a reviewer's last word, and the commit that it was on. A stance
// outlives pushes: one on an older commit awaits a new review, not a new fix.
type Stance struct {
	Login string
	// Commit is empty if GitHub no longer has it.
	Commit gitops.Hash
}

// Approval is where the reviewers who may steer stand, each list by login.
type Approval struct {
	Verdict   Decision
	Approvers []Stance
	Objectors []Stance
}

// approvalOf weighs both GitHub's decision and a count of its own: the first
// knows classic protection and code owners, but can be null under rulesets.
func approvalOf(reviews []*rest.PullRequestReview, d details, rules Rules, head gitops.Hash) Approval {
	last := map[string]*rest.PullRequestReview{}
	for _, review := range reviews {
		if author := d.authors[loginOf(review.User)]; author.MaySteer && ReviewState(review.GetState()) != ReviewCommented {
			last[author.Login] = review
		}
	}
	approval := Approval{Verdict: Approved}
	for _, login := range slices.Sorted(maps.Keys(last)) {
		stance := Stance{Login: login, Commit: gitops.Hash(last[login].GetCommitID())}
		switch ReviewState(last[login].GetState()) {
		case ReviewApproved:
			approval.Approvers = append(approval.Approvers, stance)
		case ReviewChangesRequested:
			approval.Objectors = append(approval.Objectors, stance)
		}
	}
	onHead := slices.ContainsFunc(approval.Approvers, func(s Stance) bool { return s.Commit == head })
	switch decision := d.state.ReviewDecision; {
	case len(approval.Objectors) > 0 || decision == "CHANGES_REQUESTED":
		approval.Verdict = ChangesRequested
	case decision == "REVIEW_REQUIRED", len(approval.Approvers) < rules.Approvals, decision == "" && rules.ApproveLastPush && !onHead:
		approval.Verdict = ReviewRequired
	}
	return approval
}
