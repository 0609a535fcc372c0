package proof

import (
	"context"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// maxTries allows for one flaky run, and then a failure and its repetition.
const maxTries = 3

// confirmOnBase is runOnBase without flaky failures. A failure counts at once
// if it is of a test that the story added. Any other has to repeat with no other
// check running, and a named one has to be caused by the story. A test that does
// not count is returned as skipped, and a run in which nothing counts as passed.
func (t *trial) confirmOnBase(ctx context.Context, edits []gitops.Edit) (outcome, error) {
	e := t.experiment("fail-first", t.Base, edits)
	seen := map[string]bool{}
	for try := 1; ; try++ {
		e.Alone = try > 1
		now, err := t.runTests(ctx, e)
		if err != nil || now.passed() {
			return now, err
		}
		failures := now.failures()
		isLast := try == maxTries || !slices.ContainsFunc(failures, func(failure string) bool { return !seen[failure] })
		if len(now.red()) > 0 && !now.timedOut {
			causes, err := t.ownFailures(ctx, edits, now, seen)
			if err != nil || len(causes) > 0 {
				return now.keeping(causes), err
			}
		} else if seen[failures[0]] || isLast && now.timedOut {
			return now, nil
		}
		if isLast {
			t.note("Without the change's code these failed, but they are not its tests or did not fail twice: %s.", inline(failures))
			return outcomeOf(job.CheckResult{Tests: now.keeping(nil).Tests}), nil
		}
		for _, failure := range failures {
			seen[failure] = true
		}
	}
}

// ownFailures returns the failed tests that count. Seen has the titles of those that failed before.
func (t *trial) ownFailures(ctx context.Context, edits []gitops.Edit, without outcome, seen map[string]bool) ([]job.TestResult, error) {
	with, err := t.runOnStory(ctx)
	if err != nil {
		return nil, err
	}
	origins := t.findOrigins(with.Tests, without.red())
	var own, beside, others []job.TestResult
	certain := false
	for _, test := range without.red() {
		switch origin, repeated := origins.of(test), seen[test.Title()]; {
		case origin.isOwn():
			own = append(own, test)
			didNotBuild := test.Status == job.TestBroken && test.Name == ""
			certain = certain || repeated || !without.transient && (origin == brandNew || didNotBuild)
		case repeated && (origins.shared || origin != untouched):
			others = append(others, test)
		}
		if origins.of(test) == computed {
			beside = append(beside, test)
		}
	}
	if certain {
		return slices.Concat(own, beside), nil
	}
	if origins.shared && len(others) > 0 {
		if caused, err := t.failingBySharedParts(ctx, origins.onlyTests(edits), others); err != nil || len(caused) > 0 {
			return slices.Concat(own, caused), err
		}
	}
	return t.absentFromBase(ctx, slices.DeleteFunc(others, func(test job.TestResult) bool { return origins.of(test) == untouched }))
}

// failingBySharedParts returns those of the failed tests that do not fail
// without the story's fixtures, tables, helpers and scripts, which edits lack.
func (t *trial) failingBySharedParts(ctx context.Context, edits []gitops.Edit, failed []job.TestResult) ([]job.TestResult, error) {
	e := t.experiment("old-fixtures", t.Base, edits)
	e.Alone = true
	control, err := t.runTests(ctx, e)
	anyway := immutable.Map(control.red(), job.TestResult.Title)
	return slices.DeleteFunc(slices.Clone(failed), func(test job.TestResult) bool { return slices.Contains(anyway, test.Title()) }), err
}

// absentFromBase returns those of the tests that the base does not have.
func (t *trial) absentFromBase(ctx context.Context, tests []job.TestResult) ([]job.TestResult, error) {
	if len(tests) == 0 {
		return nil, nil
	}
	base, err := t.runKnownGood(ctx, t.experiment("base-tests", t.Base, nil))
	if err != nil {
		return nil, err
	}
	old := map[string]bool{}
	for _, test := range base.Tests {
		suite, _, _ := strings.Cut(test.Suite, "::")
		old[test.Title()], old[suite] = true, true
	}
	return slices.DeleteFunc(tests, func(test job.TestResult) bool { return old[test.Title()] }), nil
}

// runOnStory returns the single tests of the story's tree, and runs them once for all callers.
func (t *trial) runOnStory(ctx context.Context) (outcome, error) {
	if t.onStory == nil && len(t.Results) > 0 {
		t.onStory = &outcome{CheckResult: job.CheckResult{Checks: t.Checked, Tests: t.Results}, strength: pipeline.ProofNone}
	}
	if t.onStory == nil {
		with, err := t.runKnownGood(ctx, t.experiment("single-tests", t.Commit, nil))
		if err != nil {
			return with, err
		}
		t.onStory = &with
	}
	return *t.onStory, nil
}

// runKnownGood runs the tests on a tree that has passed before, and again alone if they fail now.
func (t *trial) runKnownGood(ctx context.Context, e experiment) (outcome, error) {
	result, err := t.runTests(ctx, e)
	if err != nil || result.passed() {
		return result, err
	}
	e.Alone = true
	return t.runTests(ctx, e)
}

// checksRead reports whether the checks fail on the story once those files are valid in no language.
func (t *trial) checksRead(ctx context.Context, names []string) (bool, error) {
	corrupted, err := t.runCorrupted(ctx, names)
	return !corrupted.passed(), err
}

func (t *trial) runCorrupted(ctx context.Context, names []string) (outcome, error) {
	e := t.experiment("broken-tests", t.Commit, corrupt(names))
	corrupted, err := t.runTests(ctx, e)
	if err == nil && !corrupted.passed() && corrupted.strength != pipeline.ProofCompile {
		e.Alone = true
		return t.runTests(ctx, e)
	}
	return corrupted, err
}
