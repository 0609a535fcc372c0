package sprints

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Following is the part of a State that says how the sprint stands to its base branch.
type Following struct {
	// BaseCheck is the latest one, or the zero BaseCheck.
	BaseCheck BaseCheck

	// mergedBase is the latest commit of the base that has come onto the sprint branch.
	mergedBase Hash
	// baseSettled is the product that needs no further check before its audit.
	baseSettled Hash
	updateAsked bool
	// laterFailures are the known failures that came with the base's later commits.
	laterFailures []testsSince
}

// BaseOutcome is what came of merging the sprint with its base.
type BaseOutcome string

// The outcomes.
const (
	// BaseCurrent means that the sprint branch has all of the base.
	BaseCurrent BaseOutcome = "current"
	// BaseClean means that the merge has no conflict, and passes the checks.
	BaseClean BaseOutcome = "clean"
	// BaseBroken means that the merge conflicts, or fails a check that the base passes.
	BaseBroken BaseOutcome = "broken"
	// BaseRed means that the merge is no good, and that the base fails a check by itself.
	BaseRed BaseOutcome = "red"
	// BaseMerged means that the base has the sprint's work already.
	BaseMerged BaseOutcome = "merged"
	// BaseSkipped means that nothing could be checked.
	BaseSkipped BaseOutcome = "skipped"
)

// BaseCheck is the result of merging one product with one commit of the base.
type BaseCheck struct {
	Branch  string      `json:"branch"`
	Commit  Hash        `json:"commit,omitempty"`
	Product Hash        `json:"product"`
	Outcome BaseOutcome `json:"outcome"`
	// Conflicts are the files that keep the two from merging.
	Conflicts []string `json:"conflicts,omitempty"`
	// FailedCheck names the check that fails on the merge, or on a red base.
	FailedCheck string `json:"failed_check,omitempty"`
	// KnownFailures are the tests that have come to fail on the base, and that the merge was not held to.
	KnownFailures []string `json:"known_failures,omitempty"`
	// Rewritten means that the base has lost commits that the sprint builds on.
	Rewritten bool `json:"rewritten,omitempty"`
	// Reason says why the check was skipped.
	Reason string `json:"reason,omitempty"`
}

// String says in whole sentences what is known about the merge.
func (c BaseCheck) String() string {
	if c.Rewritten {
		return fmt.Sprintf("%s %s was rewritten, so merging the sprint brings back commits that it has dropped.", c.describe(), c.Branch)
	}
	return c.describe()
}

func (c BaseCheck) describe() string {
	base := c.Branch + " at " + c.Commit.Short()
	conflicts := text.Clip(strings.Join(c.Conflicts, ", "), text.MaxExcerpt)
	switch {
	case c.Outcome == BaseCurrent:
		return fmt.Sprintf("Checked against %s, which the branch already has.", base)
	case c.Outcome == BaseClean && len(c.KnownFailures) > 0:
		return fmt.Sprintf("Checked against %s, which is red by itself (%s): the merge is clean, and fails no other test.", base, text.Excerpt(text.List(c.KnownFailures)))
	case c.Outcome == BaseClean:
		return fmt.Sprintf("Checked against %s: the merge is clean.", base)
	case c.Outcome == BaseMerged:
		return fmt.Sprintf("%s already has the sprint's work.", base)
	case c.Outcome == BaseRed && conflicts != "":
		return fmt.Sprintf("%s is red by itself: the check %q fails. The merge with it also conflicts in %s.", base, c.FailedCheck, conflicts)
	case c.Outcome == BaseRed:
		return fmt.Sprintf("%s is red by itself: the check %q fails. The merge with it has no conflict, and that failure may hide others.", base, c.FailedCheck)
	case c.Outcome == BaseBroken && conflicts != "":
		return fmt.Sprintf("The merge with %s conflicts in %s.", base, conflicts)
	case c.Outcome == BaseBroken:
		return fmt.Sprintf("The merge with %s fails the check %q.", base, c.FailedCheck)
	default:
		return fmt.Sprintf("The merge with %s was not checked: %s.", c.Branch, c.Reason)
	}
}

// Verified reports whether the sprint is known to work together with the base.
func (c BaseCheck) Verified() bool {
	return c.Outcome == BaseCurrent || c.Outcome == BaseClean || c.Outcome == BaseMerged
}

// FollowedBranch names the branch that a sprint is checked against: the remote's
// that its pull request goes into, or else the local one that it started from, if any.
func FollowedBranch(s State) string {
	if s.Delivery.On() {
		return s.Delivery.Target
	}
	return s.BaseBranch
}

// DiffBase is the commit to diff the sprint branch from. Once the base has come in,
// that leaves out the base's own changes.
func (s State) DiffBase() Hash { return cmp.Or(s.mergedBase, s.Base) }

// needsBaseCheck does not outlast the review, so journals that have no check stay valid.
// Once the sprint has a pull request, that tells when its base is in the way.
func needsBaseCheck(s *State) bool {
	return !s.Reviewed && s.baseSettled != s.Product && FollowedBranch(*s) != "" && len(s.Stories.Delivered()) > 0 && s.Pull("").Number == 0
}

// UpdateAsked has a running sprint check its base as soon as no story has work.
type UpdateAsked struct{}

func (UpdateAsked) validate(s *State) error { return RequireBase(*s) }

func (UpdateAsked) apply(s *State, _ time.Time) error {
	s.updateAsked = true
	s.Version++
	return nil
}

// RequireBase refuses a journal that has no base to be checked against.
func RequireBase(s State) error {
	switch {
	case !s.IsSprint():
		return requireSprint(&s, "base to follow")
	case s.aborted:
		return refuseAborted(&s)
	case FollowedBranch(s) == "":
		return Refuse("%s started from a tag or a commit, so it has no base branch to follow: merge %s by hand", s.ID, s.Branch)
	default:
		return nil
	}
}

// BaseChecked records a check against the base. With a story, it reopens a closed sprint.
type BaseChecked struct {
	Check BaseCheck `json:"check"`
	// Shared is set where the sprint branch has got more of the base by an adoption. It is the latest such commit.
	Shared Hash `json:"shared,omitempty"`
	// Spec is the story that is to bring the base in, if any.
	Spec *backlog.Spec `json:"story_spec,omitempty"`
}

func (f BaseChecked) validate(s *State) error {
	switch {
	case !s.IsSprint():
		return requireSprint(s, "base to follow")
	case f.Check.Product != s.Product:
		return Refuse("the base was checked with the tree %s, and the product is %s", f.Check.Product.Short(), s.Product.Short())
	case f.Spec == nil:
		return nil
	case f.Spec.ID == "" || len(f.Spec.Criteria) == 0 || f.Check.Commit == "":
		return Refuse("a story that merges the base needs an id, a criterion and a commit")
	case !mayMergeBase(s):
		return Refuse("%s cannot take in its base now", s.ID)
	default:
		return requireRoom(s)
	}
}

// mayMergeBase is false while the sprint plans, and while another story is doing it.
func mayMergeBase(s *State) bool {
	underWay := slices.ContainsFunc(s.Stories, func(story *Story) bool { return story.MergesBase != "" && story.Unfinished() })
	return !underWay && len(s.History) > 0 && s.Pull("").Outcome != PullMerged
}

func (f BaseChecked) apply(s *State, at time.Time) error {
	// The base may move again before the audit, so an early check settles nothing.
	if f.Spec != nil || s.ID != "" && s.Ceremony() == InReview {
		s.baseSettled = s.Product
	}
	s.BaseCheck, s.updateAsked = f.Check, false
	addKnownFailures(s, f.Check)
	s.mergedBase = cmp.Or(f.Shared, s.mergedBase)
	if f.Spec == nil {
		return nil
	}
	design := &Design{Report: "There is no design: the story is the merge."}
	story, err := reopenWith(s, StoryAdded{Spec: *f.Spec, Design: design, Incoming: f.Check.Commit}, at)
	if err == nil {
		story.MergesBase = f.Check.Commit
	}
	return err
}

// WithMergeStory returns the fact with a story that brings the base in, if the
// sprint can take one now. Failure quotes the check that fails on the merge, if any.
func (f BaseChecked) WithMergeStory(s State, failure string) BaseChecked {
	if !mayMergeBase(&s) || requireRoom(&s) != nil {
		return f
	}
	base := fmt.Sprintf("%s at %s", f.Check.Branch, f.Check.Commit.Short())
	draft := backlog.Draft{
		ID: s.FreeID("BASE"), Title: "Merge " + base, Kind: backlog.Chore,
		Criteria: []string{base + " is merged in, and the changes of both sides work."},
		Notes: fmt.Sprintf("%s Run `git merge %s`, make both sides work together, and commit. Keep what each side meant to do.\n\n%s",
			f.Check.describe(), f.Check.Commit, failure),
	}
	f.Spec = new(draft.Over(backlog.Spec{}))
	return f
}

// noteMergedBase follows the landing that brought the base in. Its checks ran on that merge.
func noteMergedBase(s *State, story *Story, landing Round) {
	if story.MergesBase == "" || landing.Incoming != story.MergesBase {
		return
	}
	s.mergedBase, s.baseSettled = story.MergesBase, s.Product
	s.BaseCheck = BaseCheck{Branch: s.BaseCheck.Branch, Commit: story.MergesBase, Product: s.Product, Outcome: BaseCurrent, Rewritten: s.BaseCheck.Rewritten}
}

// BlamesBase reports whether a base that fails by itself excuses a bad merge. It does not
// excuse a conflict with a sprint that was to fix the base, since that merge can be green.
func BlamesBase(s State, conflicts []string, onBase pipeline.CheckResult) bool {
	return len(conflicts) == 0 || s.BaseFailure == nil || s.BaseFailure.Name != onBase.Name
}
