package proof

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// maxPartialRuns bounds the runs that it takes to get past tests which crash their runner.
const maxPartialRuns = 6

// tryUnreached runs the story's tests that a crash, or a runner that stops early, left without a result on the base.
func (t *trial) tryUnreached(ctx context.Context, r results) error {
	e := t.experiment("single-tests", t.Commit, nil)
	e.Only = immutable.Filter(r.own(job.TestPassed), func(test job.TestResult) bool { return t.withoutCode[test.Title()] == "" })
	if len(e.Only) == 0 {
		return nil
	}
	// A test may fail only because those before it are left out.
	if control, err := t.runTests(ctx, e); err != nil || !control.passed() {
		return err
	}
	e.Label, e.on, e.edits = "fail-first", t.Base, t.carried().apply()
	ended, err := t.runEach(ctx, e)
	t.record(ended)
	return err
}

// runEach returns the results of the experiment's chosen tests, as far as they run. A test that
// crashes takes the later ones with it, so those run again. So do failures that may be chance.
func (t *trial) runEach(ctx context.Context, e experiment) (ended []job.TestResult, err error) {
	doubted := false
	for range maxPartialRuns {
		result, err := t.runTests(ctx, e)
		if got := resultOf(result); err != nil || got != survived && got != noticed && got != buildFailure {
			return ended, err
		}
		if result.transient && !doubted {
			doubted = true
			continue
		}
		wanted := titles(e.Only)
		now := immutable.Filter(result.Tests, func(test job.TestResult) bool {
			return test.Status != job.TestBroken && slices.Contains(wanted, test.Title())
		})
		// Of several tests with one title, one that failed counts.
		failed := job.Titles(now, job.TestFailed)
		ended = append(ended, immutable.Filter(now, func(test job.TestResult) bool {
			return test.Status == job.TestFailed || !slices.Contains(failed, test.Title())
		})...)
		done := titles(now)
		e.Only = immutable.Filter(e.Only, func(test job.TestResult) bool { return !slices.Contains(done, test.Title()) })
		if len(now) == 0 || len(e.Only) == 0 || result.passed() {
			break
		}
	}
	return ended, nil
}
