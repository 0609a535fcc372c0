package survey

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/baseline"
	"github.com/scrum-cli/scrum/ceremonies/internal/flake"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// check runs the checks on the change, and leaves out what fails on the base too.
func (s *survey) check(ctx context.Context) error {
	s.Note.Printf("Running the checks.")
	run := func(check job.Check) (job.CheckResult, error) { return s.run(ctx, check) }
	first := s.checkJob()
	first.Optional = s.Detection.Optional.Names()
	result, err := run(first)
	if err != nil {
		return err
	}
	if !result.Checks.Passed() {
		if result, err = s.excuse(ctx, result, run); err != nil {
			return err
		}
	}
	s.result.Checks, s.result.Tests = result.Checks, result.Tests
	if failure, failed := result.Checks.Failure(); failed && s.baseFailsToo(failure) {
		s.result.BaseFailure = baseline.Explain(ctx, s.baseRequest(), failure)
	}
	return nil
}

func (s *survey) checkJob() job.Check {
	return job.Check{Label: "checks", Commit: s.Commit, Checks: s.Config.Checks, Retries: s.Config.CheckRetries, Itemize: true}
}

// excuse returns what is left of a failed run without the base's failures and the flakes.
func (s *survey) excuse(ctx context.Context, result job.CheckResult, run flake.Runner) (_ job.CheckResult, err error) {
	if err := s.checkBase(ctx, result.Checks); err != nil {
		return result, err
	}
	result.Checks = immutable.Filter(result.Checks, func(r pipeline.CheckResult) bool { return !s.dropped(r.Name) })
	cutShort := result.Checks.Passed() && len(result.Checks) < len(s.Config.Checks) || len(result.Checks) == 0
	if cutShort || len(s.result.KnownFailures) > 0 {
		if result, err = run(s.checkJob()); err != nil {
			return result, err
		}
	}
	if failure, failed := result.Checks.Failure(); !failed || s.baseFailsToo(failure) {
		return result, nil
	}
	return s.retry(ctx, result, run)
}

// retry forgives an old test that passes when it is run again. What may be the change's own has to pass twice.
func (s *survey) retry(ctx context.Context, failed job.CheckResult, run flake.Runner) (job.CheckResult, error) {
	failure, _ := failed.Checks.Failure()
	blame, err := s.prover().Blame(ctx, s.story(), failed)
	if err != nil || blame == proof.BlameStory || failure.TimedOut {
		return failed, err
	}
	s.Note.Printf("Running the checks again, in case the failure is a flake.")
	result, err := flake.Retry(s.checkJob(), failed, run)
	if err != nil || !result.Checks.Passed() || blame == proof.BlameOthers {
		return result, err
	}
	if again, err := run(s.checkJob()); err != nil || !again.Checks.Passed() {
		return again, err
	}
	return result, nil
}

// checkBase learns what fails on the base. It spares the checks that have passed on the
// change, but for the build, and for the tests where they are what is in doubt.
func (s *survey) checkBase(ctx context.Context, onChange pipeline.CheckResults) error {
	req := s.baseRequest()
	req.Config.Checks, req.Optional = nil, nil
	for _, check := range s.Config.Checks {
		result, ran := onChange.Named(check.Name)
		switch {
		case ran && result.Exit == 0 && check.Name != config.BuildCheck:
		case check.Name == config.TestCheck:
			req.Config.Checks = config.Checks{check}
		case onChange != nil || check.Name == config.BuildCheck:
			req.Optional = append(req.Optional, check)
		}
	}
	base, err := baseline.Run(ctx, s.Jobs, req)
	if err != nil {
		return err
	}
	s.base, s.result.KnownFailures = base, base.KnownFailures
	for _, dropped := range base.Dropped {
		// One that the change makes pass still counts.
		if result, ran := slices.Concat(onChange, s.result.Checks).Named(dropped.Name); !ran || result.Exit != 0 {
			s.result.Dropped = append(s.result.Dropped, dropped)
		}
	}
	s.Config.Checks = immutable.Filter(s.Config.Checks, func(check config.Check) bool { return !s.dropped(check.Name) })
	if failure, red := base.Results.Failure(); red && failure.Name == config.TestCheck {
		s.firstTests, err = AddsFirstTests(ctx, s.Repo, s.Base, s.Commit, s.Config.Tests)
		s.baseRed = !s.firstTests
	}
	return err
}

// AddsFirstTests reports whether a commit has a file that matches the globs of the tests, and its base has none.
func AddsFirstTests(ctx context.Context, repo *gitops.Repository, base, commit gitops.Hash, tests []string) (bool, error) {
	isTest := func(name string) bool { return glob.Match(tests, name) }
	before, err := repo.List(ctx, base)
	if err != nil || slices.ContainsFunc(before, isTest) {
		return false, err
	}
	after, err := repo.List(ctx, commit)
	return slices.ContainsFunc(after, isTest), err
}

// baseFailsToo is true of a setup or a test check that fails on the base as a whole.
func (s *survey) baseFailsToo(failure pipeline.CheckResult) bool {
	onBase, red := s.base.Results.Failure()
	return red && onBase.Name == failure.Name && !s.firstTests
}

// creditFixes notes which of the base's failures passed in the run of the checks that was made before they were known.
func (s *survey) creditFixes() {
	at := slices.IndexFunc(s.result.Checks, func(r pipeline.CheckResult) bool { return r.Name == config.TestCheck })
	s.result.Checks[at].FixedTests = job.KnownFailures{Titles: s.result.KnownFailures}.Passing(s.result.Tests)
}

func (s *survey) dropped(check string) bool {
	_, found := s.result.Dropped.Named(check)
	return found
}

func (s *survey) baseRequest() baseline.Request {
	return baseline.Request{Repo: s.Repo, Base: s.Base, Config: s.Config, Detection: s.Detection, Note: s.Note}
}
