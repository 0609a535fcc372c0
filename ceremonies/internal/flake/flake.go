// Package flake gives checks that fail a second chance, before anything is held
// against the code that they ran on.
package flake

import (
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Runner runs checks on one tree.
type Runner func(job.Check) (job.CheckResult, error)

// Run runs checks, and retries them if they fail.
func Run(check job.Check, run Runner) (job.CheckResult, error) {
	result, err := run(check)
	if _, failed := result.Checks.Failure(); err != nil || !failed {
		return result, err
	}
	return Retry(check, result, run)
}

// Retry runs checks that have failed once more, alone. If they pass, the one that
// failed is marked as flaky. If only other tests fail now, those get their own second chance.
func Retry(check job.Check, failed job.CheckResult, run Runner) (job.CheckResult, error) {
	check.Alone, check.Retries = true, 0
	first, _ := failed.Checks.Failure()
	result, err := run(check)
	if second, again := result.Checks.Failure(); err == nil && again && failOtherTests(first, second) {
		first.FailedTests = slices.Concat(first.FailedTests, second.FailedTests)
		result, err = run(check)
	}
	if _, again := result.Checks.Failure(); err != nil || again {
		return result, err
	}
	// A setup that passes has no result of its own.
	if i := slices.IndexFunc(result.Checks, func(r pipeline.CheckResult) bool { return r.Name == first.Name }); i >= 0 {
		result.Checks[i].Flaky, result.Checks[i].FailedTests = true, first.FailedTests
	}
	return result, nil
}

func failOtherTests(first, second pipeline.CheckResult) bool {
	repeats := func(title string) bool { return slices.Contains(first.FailedTests, title) }
	return len(first.FailedTests) > 0 && len(second.FailedTests) > 0 && !slices.ContainsFunc(second.FailedTests, repeats)
}

var busyResource = regexp.MustCompile(`(?i)already (in use|allocated)|EADDRINUSE|BindException|` +
	`database (table )?is locked|SQLITE_BUSY|deadlock detected|being accessed by other users|database \S+ already exists`)

// TellsOfCollision reports whether a failure's output says that a port or a database was in use.
func TellsOfCollision(failure pipeline.CheckResult) bool {
	return busyResource.MatchString(failure.Output)
}
