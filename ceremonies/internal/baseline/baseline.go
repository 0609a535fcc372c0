// Package baseline runs the checks on the commit that a sprint starts from, to
// learn what no story is to be blamed for: the optional checks and the single
// tests that fail there.
package baseline

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/flake"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Request says what to check.
type Request struct {
	Repo   *gitops.Repository
	Base   gitops.Hash
	Config config.Config
	settings.Detection
	// ToFix means that the user wants a failure fixed, so that none is taken for a known one.
	ToFix bool
	Note  progress.Note
	// NoteSteps has Note told of each command as it starts, and not only of a slow one.
	NoteSteps bool
}

// Result is how the base stands.
type Result struct {
	// Checks are the configuration's, and the optional ones that pass. Results are theirs.
	Checks  config.Checks
	Results pipeline.CheckResults
	// Dropped are the results of the optional checks that fail.
	Dropped pipeline.CheckResults
	// KnownFailures is as in sprints.Params.
	KnownFailures []string
	// NamesTests means that the runner reports single tests.
	NamesTests bool
}

// Runner runs checks, as the Check of a job.Runner does.
type Runner func(context.Context, job.Check) (job.CheckResult, error)

// Check runs the checks on the base, unless Remember has just been given their result.
func Check(ctx context.Context, jobs Runner, req Request) (Result, error) {
	if result, age, found := recall(ctx, req); found {
		req.Note.Printf("The checks passed on the base, %s, %s ago.", req.Base.Short(), text.Duration(age))
		return result, nil
	}
	return Run(ctx, jobs, req)
}

// Run runs the checks on the base.
func Run(ctx context.Context, jobs Runner, req Request) (Result, error) {
	req.Note.Printf("Running the checks on the base, %s.", req.Base.Short())
	ctx, stop := Watch(ctx, req)
	defer stop()
	run := func(check job.Check) (job.CheckResult, error) {
		return setupwait.CheckWithNotes(ctx, req.Note, jobs, check)
	}
	result, err := req.check(run)
	if err != nil {
		return Result{}, fmt.Errorf("check the base: %w", err)
	}
	return result, nil
}

func (req Request) check(run flake.Runner) (Result, error) {
	check := job.Check{
		Label: "base", Commit: req.Base, Checks: req.Config.Checks.With(req.Optional...), Optional: req.Optional.Names(),
		Retries: req.Config.CheckRetries, Itemize: true, Known: job.KnownFailures{Any: !req.ToFix},
	}
	if req.ToFix {
		// The optional checks have to be tried behind a failure too.
		check.Optional = check.Checks.Names()
	}
	first, err := run(check)
	if err != nil {
		return Result{}, err
	}
	last := first
	if slices.ContainsFunc(first.Checks, mayPassNextTime) {
		// What has passed need not run again, but for what the others may build on.
		again := check
		again.Checks = immutable.Filter(check.Checks, func(c config.Check) bool { return req.needsSecondRun(c, first.Checks) })
		if last, err = run(again); err != nil {
			return Result{}, err
		}
	}
	result := Result{NamesTests: len(first.Tests)+len(last.Tests) > 0}
	result.add(req, check.Checks, first.Checks, last.Checks)
	if result.Results.Passed() {
		result.findKnownFailures(first, last)
	}
	return result, nil
}

// mayPassNextTime is false for a check that hangs, since nothing else runs yet.
func mayPassNextTime(result pipeline.CheckResult) bool {
	return result.KnownFailures > 0 || result.Exit != 0 && !result.TimedOut && result.Exit != commandNotFound
}

func (req Request) needsSecondRun(check config.Check, first pipeline.CheckResults) bool {
	result, ran := first.Named(check.Name)
	requiredAgain := slices.ContainsFunc(first, func(r pipeline.CheckResult) bool {
		return mayPassNextTime(r) && !slices.Contains(req.Optional, r.Check)
	})
	return !ran || mayPassNextTime(result) || check.Name == config.BuildCheck || requiredAgain && !slices.Contains(req.Optional, check)
}

// add takes each check's last result, and marks one that failed only the first time as flaky.
func (r *Result) add(req Request, checks config.Checks, first, last pipeline.CheckResults) {
	if setup, failed := last.Named(config.SetupCheck); failed {
		r.Checks, r.Results = req.Config.Checks, pipeline.CheckResults{setup}
		return
	}
	for _, check := range checks {
		before, ranBefore := first.Named(check.Name)
		result, ran := last.Named(check.Name)
		if !ran {
			result, ran = before, ranBefore
		} else if before.Exit != 0 && result.Exit == 0 {
			result.Flaky, result.FailedTests = true, before.FailedTests
		}
		optional := slices.Contains(req.Optional, check)
		switch {
		case ran && optional && result.Exit != 0:
			r.Dropped = append(r.Dropped, result)
		case ran:
			r.Checks, r.Results = append(r.Checks, check), append(r.Results, result)
		case !optional:
			r.Checks = append(r.Checks, check)
		}
	}
}

// findKnownFailures takes the tests that failed both times for known failures, and the others for flaky.
func (r *Result) findKnownFailures(first, last job.CheckResult) {
	before, now := job.Titles(first.Tests, job.TestKnown, job.TestFailed, job.TestBroken), job.Titles(last.Tests, job.TestKnown)
	if len(before)+len(now) == 0 {
		return
	}
	var flaky []string
	for _, title := range now {
		if i := slices.Index(before, title); i >= 0 {
			r.KnownFailures, before = append(r.KnownFailures, title), slices.Delete(before, i, i+1)
		} else {
			flaky = append(flaky, title)
		}
	}
	slices.Sort(r.KnownFailures)
	test := &r.Results[slices.IndexFunc(r.Results, func(c pipeline.CheckResult) bool { return c.Name == config.TestCheck })]
	test.KnownFailures = len(r.KnownFailures)
	if flaky = append(flaky, before...); len(flaky) > 0 {
		test.Flaky, test.FailedTests = true, flaky[:min(len(flaky), pipeline.MaxFailedTests)]
	}
	if len(r.KnownFailures) > sprints.MaxKnownFailures {
		test.Exit, r.KnownFailures = 1, nil
		test.Output += fmt.Sprintf("\n[Over %d tests fail, which is the limit for known failures.]\n", sprints.MaxKnownFailures)
	}
}
