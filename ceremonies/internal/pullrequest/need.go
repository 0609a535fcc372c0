package pullrequest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
)

// need is what a pull request calls for.
type need int

const (
	toWait need = iota
	// toAwaitGrace is a wait that ends by itself, with the grace period.
	toAwaitGrace
	toEnd
	toFollowHead
	toTriage
	toMergeBase
	// toGiveUp is for checks that stay red with nothing left to fix.
	toGiveUp
	toClear
)

// outlook is what the sprint knows beside what GitHub shows.
type outlook struct {
	pull sprints.Pull
	// graceOver means that CI has had its time to show that it exists.
	graceOver bool
	// ownQueue means that the sprint's merge queue, and not GitHub, sees to a base that moved.
	ownQueue bool
	// heedReviews means that the findings of `scrum pr review` are feedback too.
	heedReviews bool
}

// next decides what a pull request needs, and what it waits for. It does no I/O.
func next(pr github.Snapshot, o outlook) (need, string) {
	checks := pr.Checks
	running := len(checks.In(github.Pending)) > 0
	switch {
	case pr.State != github.StateOpen:
		return toEnd, ""
	case pr.Head.Commit != o.pull.Pushed:
		return toFollowHead, "GitHub to show the new head"
	case len(o.said(pr)) > 0, !running && len(o.failed(pr)) > 0:
		return toTriage, ""
	case pr.Mergeability == github.Conflicting, pr.Mergeability == github.Behind && !o.ownQueue:
		// This comes before any wait for checks: a conflict keeps them from starting.
		return toMergeBase, ""
	case !running && checks.Verdict == github.Failed:
		return toGiveUp, ""
	}
	if awaited := o.awaited(pr); awaited != "" {
		return toWait, awaited
	}
	if o.early(checks) {
		return toAwaitGrace, lateChecks
	}
	return toClear, ""
}

func (o outlook) awaited(pr github.Snapshot) string {
	if awaited := awaitedChecks(pr.Checks, o.graceOver); awaited != "" {
		return awaited
	}
	switch {
	case pr.Approval.Verdict == github.ChangesRequested:
		return "a new review by " + strings.Join(logins(pr.Approval.Objectors), ", ")
	case pr.Approval.Verdict != github.Approved:
		return "an approval"
	case pr.Queued:
		return "GitHub's merge queue"
	case pr.Draft:
		return "someone to mark the draft as ready"
	case pr.Mergeability == github.Computing:
		return "GitHub to work out whether it can be merged"
	case pr.Mergeability == github.Blocked:
		return "a rule of the repository to be met, such as that every conversation is resolved"
	default:
		return ""
	}
}

const lateChecks = "any check that is slow to start"

// early reports whether green may only mean that a quick check has reported
// before the others have started. Required names settle that, where there are any.
func (o outlook) early(checks github.Checks) bool {
	return !o.graceOver && !slices.ContainsFunc(checks.All, func(check github.Check) bool { return check.Required })
}

// awaitedChecks says what CI still owes, or "".
func awaitedChecks(checks github.Checks, graceOver bool) string {
	switch pending, person := checks.In(github.Pending), checks.In(github.NeedsPerson); {
	case len(pending) > 0:
		return "CI"
	case len(person) > 0:
		return fmt.Sprintf("someone to approve or rerun the check %q, which is %s", person[0].Name, person[0].Detail)
	case len(checks.Missing) > 0:
		return "the required checks " + strings.Join(checks.Missing, ", ") + ", which have not started"
	case checks.Verdict == github.NoneYet && !graceOver:
		return "CI to start"
	case checks.Verdict == github.Pending:
		return "CI"
	default:
		return ""
	}
}

// said lists what is new from those who may steer an agent.
func (o outlook) said(pr github.Snapshot) []github.Feedback {
	var items []github.Feedback
	// A reply does not reopen a thread, so one that scrum has answered stays open to objections.
	answered := map[int64]bool{}
	for _, item := range pr.Feedback {
		heeded := item.Author.MaySteer && !item.Ours || item.Ours && o.heedReviews && isReviewFinding(item)
		settled := item.Resolved && !answered[item.Root] || item.Review == github.ReviewApproved || item.Review == github.ReviewDismissed
		if heeded && !settled && strings.TrimSpace(item.Body) != "" && !o.pull.Knows(item.Key) {
			items = append(items, item)
		}
		answered[item.Root] = answered[item.Root] || item.Ours && item.ID != item.Root
	}
	return items
}

// failed lists the failed checks that have not been looked at on this head.
func (o outlook) failed(pr github.Snapshot) []github.Check {
	var checks []github.Check
	for _, check := range pr.Checks.In(github.Failed) {
		if !o.pull.Knows(checkKey(pr, check)) {
			checks = append(checks, check)
		}
	}
	return checks
}

func checkKey(pr github.Snapshot, check github.Check) string {
	return fmt.Sprintf("check-%s-%s", pr.Head.Commit.Short(), check.Name)
}

func logins(stances []github.ReviewerVerdict) []string {
	names := make([]string, len(stances))
	for i, stance := range stances {
		names[i] = stance.Login
	}
	return names
}
