package pool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/ceremonies/internal/testreport"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/atomicfile"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

const (
	// maxSkippingRuns is how often a Go suite runs again to get past its known failures.
	maxSkippingRuns = 5
	// maxListedFailures bounds the tests at the start of a failure's excerpt.
	maxListedFailures = 10
)

// itemizedLimit holds until the single tests have been read from a log, which may name them anywhere.
var itemizedLimit = process.OutputLimit{Head: 32 << 20, Tail: process.DefaultLimit.Tail, Total: 32 << 20}

// runTests runs the test check, and reads its single tests. Where a run of chosen
// tests leaves a doubt, the whole suite decides.
func (r *Runner) runTests(ctx context.Context, l *lease, check config.Check, run job.Check, dir string) (pipeline.CheckResult, []job.TestResult, error) {
	if testreport.CanSelect(run.Only) {
		result, tests, err := r.runSuites(ctx, l, check, run.Known, run.Only, dir)
		if err != nil || result.TimedOut || testreport.Answers(tests, run.Only, result.Exit == 0) {
			return result, tests, err
		}
		dir += "-all"
	}
	return r.runSuites(ctx, l, check, run.Known, nil, dir)
}

// runSuites runs each subshell of "(a) && (b)" by itself, so that a known failure
// of one does not keep the next from running.
func (r *Runner) runSuites(ctx context.Context, l *lease, check config.Check, known job.KnownFailures, only []job.TestResult, dir string) (result pipeline.CheckResult, tests []job.TestResult, err error) {
	for i, command := range shell.Subshells(check.Command) {
		logs := dir
		if i > 0 {
			logs = fmt.Sprintf("%s-suite-%d", dir, i+1)
		}
		var suite suiteRun
		suite, err = r.runSuite(ctx, l, testreport.Run{Command: command, Only: only}, known, logs)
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
		result.Output = listFailures(tests) + result.Output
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
func (r *Runner) runSuite(ctx context.Context, l *lease, command testreport.Run, known job.KnownFailures, dir string) (suiteRun, error) {
	run, err := r.runItemized(ctx, l, command, dir)
	// A Go test that fails hides the tests behind its panic, and what TestMain checks at the end.
	for try := 1; err == nil && try <= maxSkippingRuns && len(run.GoFailed) > 0 && run.failsOnly(known); try++ {
		if slices.Contains(command.SkipGo, run.GoFailed[0]) {
			break // The project's own -skip outranks ours.
		}
		command.SkipGo = append(command.SkipGo, run.GoFailed...)
		before := run
		run, err = r.runItemized(ctx, l, command, fmt.Sprintf("%s-skip-%d", dir, try))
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

// runItemized runs a command with the hooks that make its runners name their tests.
func (r *Runner) runItemized(ctx context.Context, l *lease, hooked testreport.Run, dir string) (run suiteRun, err error) {
	hooked.Root, hooked.HookDir = l.Dir, filepath.Join(l.GitDir(), "scrum-hooks")
	hooked.JUnit, hooked.Secrets = r.Config.Proof.JUnit, r.secrets.Load()
	script, env, err := hooked.Prepare(l.env)
	if err != nil {
		return run, l.orDeleted(err)
	}
	check := config.Check{Name: config.TestCheck, Command: hooked.Command}
	run, err = r.runAndRead(ctx, l, &hooked, shellRun{check: check, script: script, env: env, dir: dir, output: itemizedLimit})
	if err == nil && run.Exit != 0 && hooked.HooksFailed(run.Output, run.Report) {
		return r.runAndRead(ctx, l, &hooked, shellRun{check: check, dir: dir + "-plain", output: itemizedLimit})
	}
	return run, err
}

func (r *Runner) runAndRead(ctx context.Context, l *lease, hooked *testreport.Run, command shellRun) (run suiteRun, err error) {
	var cut int64
	if run.CheckResult, cut, err = r.runShell(ctx, l, command); err != nil {
		_ = process.Shrink(process.StdoutPath(command.dir)) // there may be no log
		return run, errors.Join(err, os.RemoveAll(hooked.HookDir))
	}
	log := run.Log
	if cut > 0 {
		// A test that is missing from a list would pass for one that never ran.
		log = os.DevNull
	}
	if run.Report, err = hooked.Read(log); err != nil {
		return run, err
	}
	if cut > 0 && len(run.Tests) == 0 {
		run.Output += fmt.Sprintf("\n[The output was over %d MB, so no single test was read from it. A JUnit report has no such limit.]\n", itemizedLimit.Head>>20)
	}
	if run.PlainLog != nil {
		if err := atomicfile.Write(run.Log, bytes.NewReader(run.PlainLog), 0o600); err != nil {
			return run, err
		}
		if err := r.excerpt(l, &run.CheckResult); err != nil {
			return run, err
		}
	}
	return run, process.Shrink(run.Log)
}

// listFailures returns the lines with which a failure's excerpt starts.
func listFailures(tests []job.TestResult) string {
	failed := immutable.Filter(tests, func(test job.TestResult) bool { return isRed(test) && test.Title() != "" })
	if len(failed) == 0 {
		return ""
	}
	var list strings.Builder
	list.WriteString("Failed tests:\n")
	for _, test := range failed[:min(len(failed), maxListedFailures)] {
		list.WriteString("- " + text.OneLine(test.Title()) + "\n")
		if test.Message != "" {
			list.WriteString("  " + test.Message + "\n")
		}
	}
	if more := len(failed) - maxListedFailures; more > 0 {
		fmt.Fprintf(&list, "- and %d more\n", more)
	}
	return list.String() + "\n"
}
