// Package survey takes the program's own steps on a change that no sprint made: the
// checks, the proof and the probe. Nothing is known of the change's base, and to save
// time the checks run there only once something has failed.
package survey

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/baseline"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Request says what to survey, and how.
type Request struct {
	Repo         *gitops.Repository
	Base, Commit gitops.Hash
	Kind         backlog.Kind
	// Allowed are globs of the old tests and check scripts that may change.
	Allowed []string

	Config    config.Config
	Detection settings.Detection
	Pipeline  pipeline.Pipeline
	Jobs      baseline.Runner
	Note      progress.Note
}

// Result is what the steps found. A step that was not reached left nothing.
type Result struct {
	Checks pipeline.CheckResults
	Proof  *pipeline.Proof
	Probe  *pipeline.Probe
	// Tests are the single tests of the checks.
	Tests []job.TestResult
	// Dropped are the checks that fail on the base too, and KnownFailures such tests.
	Dropped       pipeline.CheckResults
	KnownFailures []string
	// BaseFailure explains a failure of the checks that may not be the change's, since
	// the tests or the setup fail on the base too. It starts in mid-sentence.
	BaseFailure string
}

// survey is a request under way. Its Config has the checks that count.
type survey struct {
	Request
	result Result
	// base is set by checkBase.
	base *baseline.Result
	// baseRed is as in proof.Story.
	baseRed bool
}

// Run takes the steps. An error means that one could not be taken, and says nothing of the change.
func Run(ctx context.Context, req Request) (Result, error) {
	s := &survey{Request: req}
	s.Config.Checks = req.Config.Checks.With(req.Detection.Optional...)
	if err := s.check(ctx); err != nil || !s.result.Checks.Passed() || !req.Pipeline.Has(pipeline.StepProve) {
		return s.result, err
	}
	if err := s.prove(ctx); err != nil || s.result.Proof.Refusal != "" || s.Config.Proof.Mutants == 0 {
		return s.result, err
	}
	s.Note.Printf("Breaking the new code on purpose, to see whether the tests notice.")
	probe, err := s.prover().Probe(ctx, s.story())
	s.result.Probe = &probe
	return s.result, err
}

// prove tries the proof again after a refusal that a failure on the base may explain.
func (s *survey) prove(ctx context.Context) error {
	if err := s.proveOnce(ctx); err != nil || s.base != nil || !dependsOnBase(s.result.Proof.Fault) {
		return err
	}
	if err := s.checkBase(ctx, nil); err != nil {
		return err
	}
	if len(s.base.KnownFailures) == 0 && s.base.Results.Passed() {
		return nil
	}
	s.creditFixes()
	return s.proveOnce(ctx)
}

// dependsOnBase is true of the faults that a change can seem to have when it fixes a test that failed before.
func dependsOnBase(fault pipeline.Fault) bool {
	return fault == pipeline.FaultNoTest || fault == pipeline.FaultWeakened
}

func (s *survey) proveOnce(ctx context.Context) error {
	s.Note.Printf("Running the tests without the change's code.")
	proved, err := s.prover().Prove(ctx, s.story())
	if err != nil {
		return fmt.Errorf("prove the change: %w", err)
	}
	s.result.Proof = &proved
	return nil
}

func (s *survey) story() proof.Story {
	return proof.Story{
		Base: s.Base, Commit: s.Commit, Kind: s.Kind, FirstLanding: true, BaseRed: s.baseRed,
		Declared: s.Allowed, Checked: s.result.Checks, Results: s.result.Tests, Author: proof.Person,
	}
}

func (s *survey) prover() proof.Prover {
	check := func(ctx context.Context, tree gitops.Hash, check job.Check) (result job.CheckResult, err error) {
		if check.Commit, err = product.Commit(ctx, s.Repo, tree, s.Commit); err != nil {
			return result, err
		}
		return s.run(ctx, check)
	}
	return proof.Prover{Repo: s.Repo, Config: s.Config, Check: check}
}

func (s *survey) run(ctx context.Context, check job.Check) (job.CheckResult, error) {
	check.Known.Titles = s.result.KnownFailures
	return s.Jobs(ctx, check)
}
