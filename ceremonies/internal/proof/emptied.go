package proof

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/stub"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// maxPartialRuns bounds the runs that it takes to get past tests which crash their runner.
const maxPartialRuns = 6

// versions returns the forms of the story's code in which its new functions do nothing.
func (t *trial) versions() []stub.Version {
	code := t.changed.where(func(f file) bool { return f.isCode() && !vendored.MatchString(f.Path) })
	return stub.Versions(immutable.Map(code, func(f file) stub.File {
		return stub.File{Path: f.Path, Old: read(t.before, f.Path), New: read(t.after, f.Path)}
	}))
}

// weakFailures returns the tests that may have failed without the code only because a name was missing.
func (t *trial) weakFailures(r results, without outcome) []job.TestResult {
	lacksName := map[string]bool{}
	for _, test := range without.red() {
		lacksName[test.Title()] = missingName.MatchString(test.Message)
	}
	return immutable.Filter(r.passing(), func(test job.TestResult) bool {
		was, ran := t.withoutCode[test.Title()]
		// A table or a fixture that the story changed may make an old test fail.
		readsShared := !ran && r.shared && t.didNotLoad(test, without)
		return was == pipeline.OutcomeBroken || lacksName[test.Title()] || readsShared
	})
}

// tryEmptied runs tests that need the story's new names against functions that do nothing.
// That is broken code, so it is confined like a mutant. A test that gets no verdict stays as it was.
func (t *trial) tryEmptied(ctx context.Context, r results, tests []job.TestResult) error {
	tried := 0
	return t.withEmptied(ctx, tests, func(e experiment, version stub.Version) (bool, error) {
		tried++
		ended, err := t.runEach(ctx, e)
		for _, test := range ended {
			switch {
			case tried > 1 && r.of(test) == untouched:
				// A later version empties old functions too, which fails their old tests.
			case test.Status == job.TestFailed:
				t.withoutCode[test.Title()] = pipeline.OutcomeFailed
			case test.Status != job.TestPassed || !version.Complete:
			case len(version.Emptied) > 0 && r.of(test) != untouched, r.of(test) == brandNew:
				t.withoutCode[test.Title()] = pipeline.OutcomeHollow
			}
		}
		return len(ended) > 0, err
	})
}

// tryEmptiedSuite is tryEmptied for a runner that names no tests.
func (t *trial) tryEmptiedSuite(ctx context.Context) error {
	return t.withEmptied(ctx, nil, func(e experiment, version stub.Version) (bool, error) {
		result, err := t.runTests(ctx, e)
		switch got := resultOf(result); {
		case err != nil || got == buildFailure:
			return false, err
		case got == noticed:
			t.suiteWithoutCode = pipeline.OutcomeSuiteFailed
		case got == survived && version.Complete && len(version.Emptied) > 0:
			t.suiteWithoutCode = pipeline.OutcomeHollow
		}
		return true, nil
	})
}

// withEmptied offers each version in turn, until one loads. The tests first have to pass
// on the story itself, when they are selected and confined in the same way.
func (t *trial) withEmptied(ctx context.Context, tests []job.TestResult, try func(experiment, stub.Version) (loaded bool, err error)) error {
	versions := t.versions()
	if len(versions) == 0 {
		return nil
	}
	e, control, err := t.confine(ctx, job.IsolationPreferred, tests)
	if err != nil {
		return err
	}
	if !control.passed() {
		t.note("The tests were not run against emptied functions: they fail on the finished code too, when run by themselves and cut off from other services.")
		return nil
	}
	e.Label = "emptied"
	for _, version := range versions {
		e.edits = nil
		for _, name := range slices.Sorted(maps.Keys(version.Files)) {
			e.edits = append(e.edits, gitops.Edit{Path: name, Content: version.Files[name]})
		}
		if loaded, err := try(e, version); err != nil || loaded {
			return err
		}
	}
	t.note("The tests gave no result against emptied functions, so a hollow one would not be noticed.")
	return nil
}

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
		// Of several tests with one title, the one that failed goes last, and counts.
		slices.SortStableFunc(now, func(a, b job.TestResult) int { return strings.Compare(string(b.Status), string(a.Status)) })
		ended = append(ended, now...)
		done := titles(now)
		e.Only = immutable.Filter(e.Only, func(test job.TestResult) bool { return !slices.Contains(done, test.Title()) })
		if len(now) == 0 || len(e.Only) == 0 || result.passed() {
			break
		}
	}
	return ended, nil
}
