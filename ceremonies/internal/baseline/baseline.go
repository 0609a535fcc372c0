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
	ctx, stop := watch(ctx, req)
	defer stop()
	r := &run{Request: req, jobs: jobs}
	result, err := r.check(ctx)
	if err != nil {
		return Result{}, fmt.Errorf("check the base: %w", err)
	}
	return result, nil
}

// run holds the state of checking one base.
type run struct {
	Request
	jobs    Runner
	dropped pipeline.CheckResults
}

func (r *run) check(ctx context.Context) (Result, error) {
	check := job.Check{
		Label: "base", Commit: r.Base, Checks: r.Config.Checks.With(r.Optional...), Optional: names(r.Optional),
		Retries: r.Config.CheckRetries, Itemize: true, Known: job.KnownFailures{Any: !r.ToFix},
	}
	if r.ToFix {
		// The optional checks have to be tried behind a failure too.
		check.Optional = names(check.Checks)
	}
	once := func(check job.Check) (job.CheckResult, error) { return r.once(ctx, check) }
	first, err := once(check)
	// Nothing else runs yet, so a check that hangs would only hang again.
	if failure, failed := first.Checks.Failure(); err == nil && failed && !failure.TimedOut {
		first, err = flake.Retry(check, first, once)
	}
	if err != nil {
		return Result{}, err
	}
	ran := func(check config.Check) bool {
		return slices.Contains(r.Config.Checks, check) || has(first.Checks, check.Name)
	}
	result := Result{
		Checks: immutable.Filter(check.Checks, ran), Results: first.Checks, Dropped: r.dropped,
		NamesTests: slices.ContainsFunc(first.Tests, func(test job.TestResult) bool { return test.Name != "" }),
	}
	if failing := job.Titles(first.Tests, job.TestKnown); len(failing) > 0 && first.Checks.Passed() {
		check.Checks = r.Config.Checks
		err = result.confirm(failing, check, once)
	}
	return result, err
}

// once runs the checks, and takes the optional ones that fail out of this run and all later ones.
func (r *run) once(ctx context.Context, check job.Check) (job.CheckResult, error) {
	check.Checks = immutable.Filter(check.Checks, func(c config.Check) bool { return !has(r.dropped, c.Name) })
	result, err := setupwait.Check(ctx, setupwait.WithNotes(r.Note), func() (job.CheckResult, error) { return r.jobs(ctx, check) })
	drops := func(c pipeline.CheckResult) bool { return c.Exit != 0 && slices.Contains(r.Optional, c.Check) }
	r.dropped = append(r.dropped, immutable.Filter(result.Checks, drops)...)
	result.Checks = slices.DeleteFunc(result.Checks, drops)
	return result, err
}

// confirm runs the tests again. Those that fail both times are known failures, and the others flaky.
func (r *Result) confirm(failing []string, check job.Check, run flake.Runner) error {
	second, err := flake.Run(check, run)
	if err != nil || !second.Checks.Passed() {
		r.Results = second.Checks
		return err
	}
	flaky := job.Titles(second.Tests, job.TestKnown)
	var once []string
	for _, title := range failing {
		if i := slices.Index(flaky, title); i >= 0 {
			r.KnownFailures, flaky = append(r.KnownFailures, title), slices.Delete(flaky, i, i+1)
		} else {
			once = append(once, title)
		}
	}
	slices.Sort(r.KnownFailures)
	test := &r.Results[slices.IndexFunc(r.Results, func(c pipeline.CheckResult) bool { return c.Name == config.TestCheck })]
	test.KnownFailures = len(r.KnownFailures)
	if flaky = append(flaky, once...); len(flaky) > 0 {
		test.Flaky, test.FailedTests = true, flaky[:min(len(flaky), pipeline.MaxFailedTests)]
	}
	if len(r.KnownFailures) > sprints.MaxKnownFailures {
		test.Exit, r.KnownFailures = 1, nil
		test.Output += fmt.Sprintf("\n[Over %d tests fail, which is the limit for known failures.]\n", sprints.MaxKnownFailures)
	}
	return nil
}

func names(checks config.Checks) []string {
	return immutable.Map(checks, func(check config.Check) string { return check.Name })
}

func has(results pipeline.CheckResults, name string) bool {
	return slices.ContainsFunc(results, func(result pipeline.CheckResult) bool { return result.Name == name })
}
