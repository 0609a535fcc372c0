package pool

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/ceremonies/internal/testreport"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/atomicfile"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// maxSkippingRuns is how often a Go suite runs again to get past its known failures.
const maxSkippingRuns = 5

// itemizedLimit holds until the single tests have been read from a log, which may name them anywhere.
var itemizedLimit = process.OutputLimit{Head: 32 << 20, Tail: process.DefaultLimit.Tail, Total: 32 << 20}

// runTests runs the test check once, and reads its single tests. Each subshell of
// "(a) && (b)" runs by itself, so that a known failure of one does not keep the next from running.
func (r *Runner) runTests(ctx context.Context, l *lease, check config.Check, known job.KnownFailures, dir string) (result pipeline.CheckResult, tests []job.TestResult, err error) {
	for i, command := range shell.Subshells(check.Command) {
		logs := dir
		if i > 0 {
			logs = fmt.Sprintf("%s-suite-%d", dir, i+1)
		}
		var suite suiteRun
		suite, err = r.runSuite(ctx, l, command, known, logs)
		suite.Elapsed += result.Elapsed
		result, tests = suite.CheckResult, append(tests, suite.Tests...)
		if err != nil || result.Exit != 0 {
			break
		}
	}
	result.Check = check
	result.KnownFailures, result.FixedTests = len(job.Titles(tests, job.TestKnown)), known.Passing(tests)
	if result.Exit != 0 {
		failed := job.Titles(tests, job.TestFailed, job.TestBroken)
		result.FailedTests = failed[:min(len(failed), pipeline.MaxFailedTests)]
	}
	if len(result.FailedTests) > 0 && result.KnownFailures > 0 {
		result.Output += fmt.Sprintf("\n[Of the tests that failed, these are not known to fail: %s.]\n", text.List(result.FailedTests))
	}
	return result, tests, err
}

// suiteRun is a run of one test runner.
type suiteRun struct {
	pipeline.CheckResult
	testreport.Report
}

// runSuite runs one runner. It passes if known failures are all that is wrong.
func (r *Runner) runSuite(ctx context.Context, l *lease, command string, known job.KnownFailures, dir string) (suiteRun, error) {
	run, err := r.runItemized(ctx, l, command, dir)
	// A Go test that fails hides the tests behind its panic, and what TestMain checks at the end.
	var skipped []string
	for try := 1; err == nil && try <= maxSkippingRuns && len(run.GoFailed) > 0 && run.failsOnly(known); try++ {
		skipped = append(skipped, run.GoFailed...)
		skipping := testreport.Skipping(command, skipped)
		if skipping == command {
			break
		}
		before := run
		run, err = r.runItemized(ctx, l, skipping, fmt.Sprintf("%s-skip-%d", dir, try))
		run.include(before)
	}
	if !run.Crashed && run.failsOnly(known) && (!known.Any || run.halfPasses()) {
		run.Exit = 0
	}
	// A run that fails has to name a test that did, and on a red base every one.
	marked := known.Mark(run.Tests)
	if run.Exit == 0 || !known.Any && slices.ContainsFunc(marked, isRed) {
		run.Tests = marked
	}
	return run, err
}

func isRed(test job.TestResult) bool { return test.Status.Red() }

// include adds the tests of an earlier run that this one skipped, and that run's failure.
func (s *suiteRun) include(earlier suiteRun) {
	ran := map[string]bool{}
	for _, test := range s.Tests {
		ran[test.Title()] = true
	}
	s.Tests = append(s.Tests, slices.DeleteFunc(earlier.Tests, func(test job.TestResult) bool { return ran[test.Title()] })...)
	s.Elapsed += earlier.Elapsed
	if s.Exit == 0 {
		s.Exit, s.Output, s.Log = earlier.Exit, earlier.Output, earlier.Log
	}
}

// failsOnly reports whether tests failed, all are known to, and nothing else is seen to be wrong.
func (s suiteRun) failsOnly(known job.KnownFailures) bool {
	tests := known.Mark(s.Tests)
	return s.Exit != 0 && !s.TimedOut && !s.Partial &&
		slices.ContainsFunc(tests, func(test job.TestResult) bool { return test.Status == job.TestKnown }) &&
		!slices.ContainsFunc(tests, isRed)
}

func (s suiteRun) halfPasses() bool {
	return len(job.Titles(s.Tests, job.TestPassed)) >= len(job.Titles(s.Tests, job.TestFailed, job.TestBroken))
}

// runItemized runs a command with the flag that makes its runner name the tests, if it takes one.
func (r *Runner) runItemized(ctx context.Context, l *lease, command, dir string) (suiteRun, error) {
	flagged := testreport.Command(command)
	run, err := r.runAndRead(ctx, l, flagged, dir)
	switch {
	case err != nil || flagged == command:
	case run.Exit != 0 && testreport.FlagRejected(run.Output):
		run, err = r.runAndRead(ctx, l, command, dir+"-plain")
	default:
		err = r.restorePlainLog(l, &run.CheckResult)
	}
	if err != nil {
		return run, err
	}
	return run, process.Shrink(run.Log)
}

func (r *Runner) runAndRead(ctx context.Context, l *lease, command, dir string) (run suiteRun, err error) {
	started := time.Now()
	var cut int64
	if run.CheckResult, cut, err = r.shell(ctx, l, config.Check{Name: config.TestCheck, Command: command}, dir, itemizedLimit); err != nil {
		_ = process.Shrink(process.StdoutPath(dir)) // there may be no log
		return run, err
	}
	log := run.Log
	if cut > 0 {
		// A test that is missing from a list would pass for one that never ran.
		log = os.DevNull
		run.Output += fmt.Sprintf("\n[The output was over %d MB, so no single test was read from it. A JUnit report has no such limit.]\n", itemizedLimit.Head>>20)
	}
	run.Report, err = testreport.Read(command, log, l.Dir, r.Config.Proof.JUnit, started)
	return run, err
}

// restorePlainLog rewrites a log, and the excerpt of it, as the runner would have without the flag.
func (r *Runner) restorePlainLog(l *lease, result *pipeline.CheckResult) error {
	flagged, err := os.ReadFile(result.Log)
	if err != nil {
		return err
	}
	plain := testreport.Plain(flagged)
	if len(plain) == len(flagged) {
		return nil
	}
	if err := atomicfile.Write(result.Log, bytes.NewReader(plain), 0o600); err != nil {
		return err
	}
	return r.excerpt(l, result)
}
