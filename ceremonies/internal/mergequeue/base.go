package mergequeue

import (
	"context"
	"errors"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/baseline"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/manifest"
	"github.com/scrum-cli/scrum/templates"
)

// CheckBase runs the checks on the sprint's merge with a commit of its base branch,
// and moves nothing. It returns the fact to record, with a story if the merge is broken.
func (q *Queue) CheckBase(ctx context.Context, branch string, base gitops.Hash) (sprints.BaseChecked, error) {
	q.turn.Lock()
	defer q.turn.Unlock()
	state := q.Journal.State()
	checked, err := q.locateBase(ctx, state, branch, base)
	if err != nil || checked.Check.Outcome != "" {
		return checked, err
	}
	if !state.Delivery.On() {
		// A fleet would publish the user's commits by checking them.
		if err := q.Runner.Ready(ctx, []gitops.Range{{From: state.Tip, To: base}}); sprints.IsRefusal(err) {
			return SkippedBase(state, branch, "it has unpushed commits, which the fleet would publish"), nil
		} else if err != nil {
			return checked, err
		}
	}
	return q.judgeMerge(ctx, state, checked)
}

// judgeMerge tries the merge, and leaves out the tests that the base is known to fail.
func (q *Queue) judgeMerge(ctx context.Context, state sprints.State, checked sprints.BaseChecked) (sprints.BaseChecked, error) {
	err := q.try(ctx, checked.Check.Commit, checked.Check.KnownFailures)
	rejection, rejected := errors.AsType[*Rejection](err)
	if !rejected {
		checked.Check.Outcome = sprints.BaseClean
		return checked, err
	}
	return q.blame(ctx, state, checked, rejection)
}

// try finds out whether the user can merge the sprint into its base, and moves nothing.
// Their git settles no list, so a conflict in one is a *Rejection here too. Known are tests that fail on the base.
func (q *Queue) try(ctx context.Context, base gitops.Hash, known []string) error {
	state := q.Journal.State()
	merged, err := q.Repo.Merge(ctx, state.Tip, base, state.Rules.Hidden...)
	if err != nil {
		return err
	}
	if conflicts := slices.Concat(merged.Conflicts, merged.Settled); len(conflicts) > 0 {
		slices.Sort(conflicts)
		return &Rejection{Conflicts: conflicts}
	}
	merge := sprints.Merge{From: state.Tip, Work: base}
	if merge.Product, err = product.Of(ctx, q.Repo, state, merged.GitTree); err != nil {
		return err
	}
	opts := gitops.CommitOptions{Tree: merged.GitTree, Parents: []gitops.Hash{state.Tip, base}, Message: q.mergeSubject(ctx, base) + "\n"}
	return q.check(ctx, merge, func() (caller.Subject, error) {
		subject, err := q.candidate(ctx, merge, opts)
		subject.Known = known
		return subject, err
	})
}

// SkippedBase returns the fact that says why a sprint was not checked against its base.
func SkippedBase(state sprints.State, branch, reason string) sprints.BaseChecked {
	return sprints.BaseChecked{Check: sprints.BaseCheck{Branch: branch, Product: state.Product, Outcome: sprints.BaseSkipped, Reason: reason}}
}

// RejectedBase is CheckBase's fact for a base that TakeIn has rejected, and that has to come in all the same.
func (q *Queue) RejectedBase(branch string, base gitops.Hash, rejection *Rejection) sprints.BaseChecked {
	state := q.Journal.State()
	return brokenBase(state, sprints.BaseChecked{Check: sprints.BaseCheck{Branch: branch, Commit: base, Product: state.Product}}, rejection)
}

func brokenBase(state sprints.State, checked sprints.BaseChecked, rejection *Rejection) sprints.BaseChecked {
	checked.Check.Outcome, checked.Check.Conflicts = sprints.BaseBroken, rejection.Conflicts
	if rejection.Failure == nil {
		return checked.WithMergeStory(state, "")
	}
	checked.Check.FailedCheck = rejection.Failure.Name
	return checked.WithMergeStory(state, "On the merged tree "+templates.CheckFailure(*rejection.Failure))
}

// locateBase finds out what the history alone can tell. The outcome is empty where the checks have to run.
func (q *Queue) locateBase(ctx context.Context, state sprints.State, branch string, base gitops.Hash) (sprints.BaseChecked, error) {
	check := sprints.BaseCheck{Branch: branch, Commit: base, Product: state.Product}
	shared, err := q.Repo.MergeBase(ctx, state.Tip, base)
	if errors.Is(err, gitops.ErrNotFound) {
		return SkippedBase(state, branch, "it shares no history with the sprint"), nil
	} else if err != nil {
		return sprints.BaseChecked{}, err
	}
	onward, err := q.Repo.IsAncestor(ctx, state.DiffBase(), base)
	switch {
	case err != nil:
		return sprints.BaseChecked{}, err
	case onward, state.Delivery.On():
		// A pull request may well start from commits that the remote's base never had.
	case state.ForkOf == "" && state.Project == "":
		check.Rewritten = true
	case shared != base:
		return SkippedBase(state, branch, "the sprint started from another sprint's work, which is not on that branch yet"), nil
	}
	checked := sprints.BaseChecked{Check: check}
	if checked.Shared, err = q.laterDiffBase(ctx, state, shared); err != nil {
		return checked, err
	}
	if shared == base && (base != state.Tip || len(state.History) == 0) {
		checked.Check.Outcome = sprints.BaseCurrent
		return checked, nil
	}
	merged, err := q.hasProduct(ctx, state, base)
	if merged {
		checked.Check.Outcome = sprints.BaseMerged
	}
	return checked, err
}

// laterDiffBase returns a commit that both branches have, if the sprint is better diffed
// from there. It is not where the commit has work of the sprint, which that would hide.
func (q *Queue) laterDiffBase(ctx context.Context, state sprints.State, commit gitops.Hash) (gitops.Hash, error) {
	if len(state.History) == 0 || commit == state.DiffBase() {
		return "", nil
	}
	if older, err := q.Repo.IsAncestor(ctx, commit, state.DiffBase()); err != nil || older {
		return "", err
	}
	if own, err := q.Repo.IsAncestor(ctx, state.History[0].Commit, commit); err != nil || own {
		return "", err
	}
	return commit, nil
}

// hasProduct reports whether merging the sprint would add nothing to a commit, as after a merge, a squash or a rebase.
func (q *Queue) hasProduct(ctx context.Context, state sprints.State, commit gitops.Hash) (bool, error) {
	if len(state.History) == 0 {
		return false, nil
	}
	merged, err := q.Repo.Merge(ctx, state.Tip, commit, state.Rules.Hidden...)
	if err != nil || len(merged.Conflicts) > 0 {
		return false, err
	}
	together, err := product.Of(ctx, q.Repo, state, merged.Tree)
	if err != nil {
		return false, err
	}
	alone, err := product.Of(ctx, q.Repo, state, commit)
	return together == alone, err
}

// blame finds out whether a rejected merge is the sprint's to fix.
func (q *Queue) blame(ctx context.Context, state sprints.State, checked sprints.BaseChecked, rejection *Rejection) (sprints.BaseChecked, error) {
	base := checked.Check.Commit
	// A base conflicts too if it took a copy of the sprint's work, and has changed that since.
	if len(rejection.Conflicts) > 0 {
		sprint := tags.Closed{Manifest: manifest.Of(state, nil)}
		if presence, err := sprint.PresenceIn(ctx, q.Repo, base); err != nil || presence != tags.Absent {
			checked.Check.Outcome = sprints.BaseMerged
			return checked, err
		}
	}
	if state.Config.ChecksRemotely() || len(checked.Check.KnownFailures) > 0 {
		return brokenBase(state, checked, rejection), nil
	}
	tree, err := product.Of(ctx, q.Repo, state, base)
	if err != nil {
		return checked, err
	}
	subject := caller.Subject{Product: tree, Parent: base}
	results, err := q.Caller.Check(ctx, subject)
	failure, red := results.Failure()
	if err != nil || !red || !sprints.BlamesBase(state, rejection.Conflicts, failure) {
		return brokenBase(state, checked, rejection), err
	}
	// A sprint that is to fix its base takes no failure for a known one.
	if len(failure.FailedTests) > 0 && state.BaseFailure == nil {
		if checked.Check.KnownFailures, err = q.failuresOf(ctx, state, subject); err != nil {
			return checked, err
		} else if len(checked.Check.KnownFailures) > 0 {
			return q.judgeMerge(ctx, state, checked)
		}
	}
	checked.Check.Outcome, checked.Check.FailedCheck, checked.Check.Conflicts = sprints.BaseRed, failure.Name, rejection.Conflicts
	return checked, nil
}

// failuresOf lists the tests that fail on a later commit of the base, and that the sprint did
// not start with. It is empty if they cannot be taken for known failures.
func (q *Queue) failuresOf(ctx context.Context, state sprints.State, base caller.Subject) ([]string, error) {
	try := func(ctx context.Context, check job.Check) (job.CheckResult, error) {
		return q.Caller.Try(ctx, base, check)
	}
	found, err := baseline.Run(ctx, try, baseline.Request{Repo: q.Repo, Base: base.Parent, Config: state.Config})
	return slices.DeleteFunc(found.KnownFailures, func(title string) bool { return slices.Contains(state.KnownFailures, title) }), err
}
