package team

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Subject is a product tree to check, and the commit whose history it is shown with.
type Subject struct {
	// Story is whom the run is for, if anyone.
	Story   sprints.StoryID
	Product gitops.Hash
	Parent  gitops.Hash
}

// Check returns the results of the sprint's checks on a product tree, which is
// that of the subject's parent. A tree that has passed is not checked again.
func (t *Team) Check(ctx context.Context, subject Subject) (sprints.CheckResults, error) {
	state := t.journal.State()
	if results, green := state.Green(subject.Product); green {
		return results, nil
	}
	if state.Config.ChecksRemotely() {
		results, err := t.CI(ctx, subject.Story, subject.Parent)
		if err != nil {
			return nil, err
		}
		return results, t.journal.Record(ctx, sprints.Checked{Story: subject.Story, Product: subject.Product, Results: results})
	}
	// No ref holds the tree, so a prune may have taken it since the journal named it.
	if _, err := product.Tree(ctx, t.repo, subject.Parent); err != nil {
		return nil, err
	}
	run, err := t.Try(ctx, subject, job.Check{Label: "checks", Checks: state.Config.Checks, Retries: state.Config.CheckRetries})
	if err != nil {
		return nil, err
	}
	checked := sprints.Checked{Story: subject.Story, Product: subject.Product, Results: run.Checks, Busy: t.clock.take()}
	return run.Checks, t.journal.Record(ctx, checked)
}

// Try runs checks on a tree that is only an experiment, and records nothing.
func (t *Team) Try(ctx context.Context, subject Subject, check job.Check) (job.CheckResult, error) {
	if err := t.takeSlot(ctx); err != nil {
		return job.CheckResult{}, err
	}
	defer t.freeSlot()
	err := t.mayStart(t.journal.State())
	if err != nil {
		return job.CheckResult{}, err
	}
	if check.Commit, err = product.Commit(ctx, t.repo, subject.Product, subject.Parent); err != nil {
		return job.CheckResult{}, err
	}
	if subject.Story != "" {
		check.Label = gitops.RefSafe(string(subject.Story)) + "-" + check.Label
	}

	t.clock.count(+1)
	defer t.clock.count(-1)
	result, err := t.runner.Check(ctx, check)
	if err != nil {
		return result, fmt.Errorf("run %s: %w", check.Label, err)
	}
	return result, nil
}
