package caller

import (
	"cmp"
	"context"
	"fmt"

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
}

// Check returns the results of the sprint's checks on a product tree, which is
// that of the subject's parent. A tree that has passed is not checked again.
// If it passes, the facts in ifPassed are recorded, in one commit with the run.
func (t *Team) Check(ctx context.Context, subject Subject, ifPassed ...sprints.Fact) (pipeline.CheckResults, error) {
	if results, green := t.journal.State().Green(subject.Product); green {
		if len(ifPassed) == 0 {
			return results, nil
		}
		return results, t.journal.Record(ctx, ifPassed...)
	}
	checked, err := t.check(ctx, subject)
	if err != nil {
		return nil, err
	}
	if _, failed := checked.Results.Failure(); failed {
		ifPassed = nil
	}
	// The run is worth recording even if the story has been taken away meanwhile.
	var refused error
	err = t.journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		facts := append([]sprints.Fact{checked}, ifPassed...)
		if _, refused = state.After(facts...); refused != nil {
			return facts[:1], nil
		}
		return facts, nil
	})
	return checked.Results, cmp.Or(err, refused)
}

func (t *Team) check(ctx context.Context, subject Subject) (checked sprints.Checked, err error) {
	config := t.journal.State().Config
	checked = sprints.Checked{Story: subject.Story, Product: subject.Product}
	if config.ChecksRemotely() {
		checked.Results, err = t.CI(ctx, subject.Story, subject.Parent)
		return checked, err
	}
	// No ref holds the tree, so a prune may have taken it since the journal named it.
	if _, err := product.Tree(ctx, t.repo, subject.Parent); err != nil {
		return checked, err
	}
	run, err := t.Try(ctx, subject, job.Check{Label: "checks", Checks: config.Checks, Retries: config.CheckRetries})
	if err != nil {
		return checked, err
	}
	checked.Results, checked.Busy = run.Checks, t.clock.take()
	return checked, nil
}

// Try runs checks on a tree that is only an experiment, and records no
// result. It waits out an outage that fails the setup.
func (t *Team) Try(ctx context.Context, subject Subject, check job.Check) (job.CheckResult, error) {
	return setupwait.Check(ctx, t.store.AwaitSetup, func() (job.CheckResult, error) { return t.tryOnce(ctx, subject, check) })
}

func (t *Team) tryOnce(ctx context.Context, subject Subject, check job.Check) (job.CheckResult, error) {
	units := int64(1)
	if check.Alone {
		units = t.maxJobs
	}
	if err := t.checks.Acquire(ctx, units); err != nil {
		return job.CheckResult{}, err
	}
	defer t.checks.Release(units)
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
