package caller

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Subject is a product tree to check, and the commit whose history it is shown with.
type Subject struct {
	// Story is the story that the run is for, if any.
	Story   backlog.StoryID
	Product gitops.Hash
	Parent  gitops.Hash
	// Known are tests that may fail, besides the sprint's known failures.
	Known []string
}

// Check returns the results of the sprint's checks on a product tree, which is
// that of the subject's parent. A tree that has passed is not checked again.
func (t *Team) Check(ctx context.Context, subject Subject) (pipeline.CheckResults, error) {
	results, run, err := t.RunChecks(ctx, subject)
	if err != nil {
		return nil, err
	}
	return results, t.journal.Record(ctx, run...)
}

// RunChecks is Check for a caller that records the run itself, together with what follows from it.
func (t *Team) RunChecks(ctx context.Context, subject Subject) (_ pipeline.CheckResults, run []sprints.Fact, err error) {
	state := t.journal.State()
	if results, green := state.Green(subject.Product); green {
		return results, nil, nil
	}
	checked := sprints.Checked{Story: subject.Story, Product: subject.Product}
	if state.Config.ChecksRemotely() {
		checked.Results, err = t.CI(ctx, subject.Story, subject.Parent)
		return checked.Results, []sprints.Fact{checked}, err
	}
	// No ref holds the tree, so a prune may have taken it since the journal named it.
	if _, err := product.Of(ctx, t.repo, state, subject.Parent); err != nil {
		return nil, nil, err
	}
	check := job.Check{Label: "checks", Checks: state.Config.Checks, Retries: state.Config.CheckRetries, Itemize: true}
	if story := state.Story(subject.Story); story != nil {
		// What the story was credited with has to hold where it lands.
		check.Known.Fixed = story.Round().Checks.ProvedFixes(story.Round().Proof)
	}
	tried, err := t.runWithRetry(ctx, subject, check)
	if err != nil {
		return nil, nil, err
	}
	checked.Results, checked.Busy = tried.Checks, t.clock.take()
	return checked.Results, []sprints.Fact{checked}, nil
}

// Try runs checks on a tree that is only an experiment, and records no
// result. It waits out an outage that fails the setup.
func (t *Team) Try(ctx context.Context, subject Subject, check job.Check) (job.CheckResult, error) {
	result, _, err := t.try(ctx, subject, check)
	return result, err
}

// try also reports whether another run of the checks overlapped this one.
func (t *Team) try(ctx context.Context, subject Subject, check job.Check) (result job.CheckResult, overlapped bool, err error) {
	has := func(commit gitops.Hash) (bool, error) { return t.repo.IsAncestor(ctx, commit, subject.Parent) }
	known, err := t.journal.State().KnownFailuresOn(has)
	if err != nil {
		return result, false, err
	}
	check.Known.Titles = slices.Concat(known, subject.Known)
	result, err = setupwait.Check(ctx, t.store.AwaitSetup, func() (job.CheckResult, error) {
		end, err := t.turns.take(ctx, t.runsAlone(check))
		if err != nil {
			return job.CheckResult{}, err
		}
		defer func() { overlapped = end() }()
		return t.tryOnce(ctx, subject, check)
	})
	return result, overlapped, err
}

// runsAlone is true of every check once two have collided, but for those that are cut off from the others.
func (t *Team) runsAlone(check job.Check) bool {
	return check.Alone || t.journal.State().ChecksCollide() && check.Isolation != job.IsolationRequired
}

func (t *Team) tryOnce(ctx context.Context, subject Subject, check job.Check) (job.CheckResult, error) {
	if err := t.slots.Acquire(ctx, 1); err != nil {
		return job.CheckResult{}, err
	}
	defer t.slots.Release(1)
	state := t.journal.State()
	check.Branches = job.BranchesOf(state)
	err := t.mayStart(state)
	if err != nil {
		return job.CheckResult{}, err
	}
	if check.Commit, err = product.Commit(ctx, t.repo, subject.Product, subject.Parent); err != nil {
		return job.CheckResult{}, err
	}
	if subject.Story != "" {
		check.Label = gitops.RefSafe(string(subject.Story)) + "-" + check.Label
	}

	result, err := t.runner.Check(ctx, check)
	if err != nil {
		return result, fmt.Errorf("run %s: %w", check.Label, err)
	}
	return result, nil
}
