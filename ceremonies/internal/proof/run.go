package proof

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/flake"
	"github.com/scrum-cli/scrum/ceremonies/internal/testreport"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

const testingWords = `(py|unit|doc|go|c|vi|nex|smoke)?test(s|ing|suite)?|r?specs?|(j|php)?unit|e2e|integration|accept(ance)?|smoke|sanitizers?|race`

var (
	testingCheck  = lazy.Regexp(`Test|(?i:(^|[^a-z])(` + testingWords + `)([^a-z]|$))`)
	buildingCheck = lazy.Regexp(`(?i)build|compile`)
)

func isTesting(check config.Check) bool { return testingCheck().MatchString(check.Name) }

// missesCoverageOnly reports whether a check failed for a coverage threshold, and for no test.
func missesCoverageOnly(failure pipeline.CheckResult, tests []job.TestResult) bool {
	if !testreport.MissesCoverage(failure.Output) || failure.TimedOut || slices.ContainsFunc(tests, func(test job.TestResult) bool { return test.Status.Red() }) {
		return false
	}
	// Where no test has a name, the rest of the output has to tell.
	return len(tests) > 0 || !testFailure().MatchString(failure.Output) && !testreport.IsBuildError(failure.Output)
}

var testFailure = lazy.Regexp(`(?im)\b[1-9]\d* (tests? )?(failed|failing|failures?)\b|^\s*not ok\b|Assertion\w*Error|uncaught exception`)

// experiment is a tree to run the tests on: a commit, with edits.
type experiment struct {
	// Check lacks the commit and the checks, which runTests fills in.
	job.Check
	on    gitops.Hash
	edits []gitops.Edit
}

// experiment returns one that retries failed checks as the configuration says.
func (t *trial) experiment(label string, on gitops.Hash, edits []gitops.Edit) experiment {
	return experiment{job.Check{Label: label, Retries: t.Config.CheckRetries}, on, edits}
}

// runTests runs the checks as far as the last that tests anything. The earlier
// ones may build what the tests need. One of those that fails, such as a
// linter, says nothing of the tests, so the rest run again without it.
func (t *trial) runTests(ctx context.Context, e experiment) (outcome, error) {
	tree, err := t.edit(ctx, e.on, e.edits)
	if err != nil {
		return outcome{}, err
	}
	checks := slices.Clone(t.Config.Checks)
	for len(checks) > 1 && !isTesting(checks[len(checks)-1]) {
		checks = checks[:len(checks)-1]
	}
	e.Itemize = true
	for buildFailed := false; ; {
		e.Checks = checks
		result, err := t.Check(ctx, tree, e.Check)
		if err != nil {
			return outcome{}, err
		}
		o := outcomeOf(result)
		failure, failed := result.Checks.Failure()
		at := slices.IndexFunc(checks, func(c config.Check) bool { return c.Name == failure.Name })
		switch {
		case !failed:
			return o, nil
		case at < 0:
			o.strength, o.timedOut = pipeline.ProofUnproved, false
			return o, nil
		case missesCoverageOnly(failure, result.Tests) && at == len(checks)-1:
			o.check, o.output, o.transient = "", "", false
			return o, nil
		case missesCoverageOnly(failure, result.Tests):
		case testingCheck().MatchString(failure.Name) || len(checks) == 1 || o.timedOut:
			o.strength = strengthOf(result.Tests, buildFailed || testreport.IsBuildError(failure.Output))
			return o, nil
		case testreport.IsBuildError(failure.Output):
			o.strength, o.Tests = pipeline.ProofCompile, nil
			return o, nil
		}
		buildFailed = buildFailed || buildingCheck().MatchString(failure.Name)
		checks = slices.Concat(checks[:at], checks[at+1:])
	}
}

// edit makes a tree. A file that is given new content stays executable if the
// story has it so, or every test would fail for that reason alone.
func (t *trial) edit(ctx context.Context, on gitops.Hash, edits []gitops.Edit) (gitops.Hash, error) {
	tree, err := t.Repo.EditTree(ctx, on, edits)
	if err != nil {
		return "", err
	}
	var modes []gitops.Edit
	for _, edit := range edits {
		if edit.Content == nil {
			continue
		}
		own, err := t.Repo.Entry(ctx, t.Commit, edit.Path)
		if err != nil {
			return "", err
		}
		if entry, err := t.Repo.Entry(ctx, tree, edit.Path); err == nil && own.Mode == gitops.Executable {
			modes = append(modes, put(edit.Path, gitops.Entry{Mode: own.Mode, Hash: entry.Hash}))
		}
	}
	return t.Repo.EditTree(ctx, tree, modes)
}

// strengthOf says how a failed run failed.
func strengthOf(tests []job.TestResult, unbuilt bool) pipeline.Strength {
	switch {
	case slices.ContainsFunc(tests, func(r job.TestResult) bool { return r.Status == job.TestFailed && r.Name != "" }):
		return pipeline.ProofAssertion
	case unbuilt, slices.ContainsFunc(tests, func(r job.TestResult) bool { return r.Status == job.TestBroken }):
		return pipeline.ProofCompile
	default:
		return pipeline.ProofWhole
	}
}

// outcome is the result of the tests on a tree.
type outcome struct {
	job.CheckResult
	// strength is ProofNone where they passed, and ProofUnproved where the
	// setup failed and they never ran.
	strength pipeline.Strength
	// check is the one that failed, with its output, and timedOut means that it did not end in time.
	check, output string
	timedOut      bool
	// transient means that its output shows an error that correct tests can have too, such as a port in use.
	transient bool
}

var (
	suiteTimeout   = lazy.Regexp(`panic: test timed out after`)
	transientError = lazy.Regexp(`(?i)timed out|timeout(error|failure|exception| >| of)|signal: killed`)
)

func outcomeOf(result job.CheckResult) outcome {
	o := outcome{CheckResult: result, strength: pipeline.ProofNone}
	if failure, failed := result.Checks.Failure(); failed {
		o.check, o.output = failure.Name, failure.Output
		o.transient = transientError().MatchString(failure.Output) || flake.TellsOfCollision(failure)
		o.timedOut = failure.TimedOut || failure.Exit == job.TimeoutExit || suiteTimeout().MatchString(failure.Output)
	}
	return o
}

func slowest(results pipeline.CheckResults) (longest config.Duration) {
	for _, result := range results {
		longest = max(longest, result.Elapsed)
	}
	return longest
}

func (o outcome) passed() bool { return o.strength == pipeline.ProofNone }

// red returns the tests and suites that failed, if the runner names them.
func (o outcome) red() []job.TestResult {
	return immutable.Filter(o.Tests, func(test job.TestResult) bool { return test.Status.Red() && test.Title() != "" })
}

// failures names what failed, as finely as is known, for comparing one failed run with another.
func (o outcome) failures() []string {
	switch red := o.red(); {
	case o.timedOut:
		return []string{"the time limit of " + o.check}
	case len(red) > 0:
		return immutable.Distinct(immutable.Map(red, job.TestResult.Title))
	default:
		return []string{"the check " + o.check}
	}
}

// keeping returns the outcome as if all other tests that failed had been skipped.
func (o outcome) keeping(causes []job.TestResult) outcome {
	kept := map[job.TestResult]bool{}
	for _, test := range causes {
		kept[test] = true
	}
	o.Tests = immutable.Map(o.Tests, func(test job.TestResult) job.TestResult {
		if test.Status.Red() && !kept[test] {
			test.Status = job.TestSkipped
		}
		return test
	})
	if o.strength == pipeline.ProofAssertion {
		o.strength = strengthOf(o.Tests, false)
	}
	return o
}
