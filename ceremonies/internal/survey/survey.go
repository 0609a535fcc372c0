// Package survey takes the program's own steps on a change that no sprint made: the
// checks, the proof and the probe. Nothing is known of the change's base, and to save
// time the checks run there only once something has failed.
package survey

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/baseline"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Request says what to survey, and how.
type Request struct {
	Change
	Repo      *gitops.Repository
	Config    config.Config
	Detection settings.Detection
	Pipeline  pipeline.Pipeline
	Jobs      baseline.Runner
	Secrets   *secrets.Set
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
	base baseline.Result
	// Where the base's test check fails, either baseRed is set, as in proof.Story, or
	// firstTests: it has no tests yet, and the change's own still have to prove it.
	baseRed, firstTests bool
}

// Run takes the steps. An error means that one could not be taken, and says nothing of the change.
func Run(ctx context.Context, req Request) (Result, error) {
	s := &survey{Request: req}
	s.Config.Checks = req.Config.Checks.With(req.Detection.Optional...)
	rule, proves := req.Pipeline.Rule(pipeline.StepProve)
	if err := s.check(ctx); err != nil || !s.result.Checks.Passed() || !proves {
		return s.result, err
	}
	if err := s.prove(ctx); err != nil || s.result.Proof.Refusal != "" || !rule.Probe {
		return s.result, err
	}
	err := s.probe(ctx)
	return s.result, err
}

func (s *survey) probe(ctx context.Context) error {
	if s.Config.Proof.Mutants == 0 {
		return nil
	}
	code, err := s.prover().Code(ctx, s.story())
	if err != nil || len(code) == 0 {
		return err
	}
	s.Note.Printf("Breaking the new code on purpose, to see whether the tests notice.")
	probe, err := s.prover().Probe(ctx, s.story())
	for i, mutant := range probe.Mutants {
		probe.Mutants[i].Change = s.Secrets.Redact(mutant.Change)
	}
	s.result.Probe = &probe
	return err
}

// prove tries the proof again after a refusal that a failure on the base may explain.
func (s *survey) prove(ctx context.Context) error {
	if err := s.proveOnce(ctx); err != nil {
		return err
	}
	// A change that fixes a failing test needs no other, and may have to alter it.
	fault := s.result.Proof.Fault
	if fault != pipeline.FaultNoTest && fault != pipeline.FaultWeakened {
		return nil
	}
	_, wasChecked := s.base.Results.Named(config.TestCheck)
	if !wasChecked {
		if err := s.checkBase(ctx, nil); err != nil {
			return err
		}
	}
	switch {
	case s.firstTests && fault == pipeline.FaultWeakened:
		if err := s.moveToBase(ctx, s.result.Proof.Undeclared); err != nil {
			return err
		}
	case !wasChecked && (s.baseRed || len(s.result.KnownFailures) > 0):
		s.creditFixes()
	default:
		return nil
	}
	return s.proveOnce(ctx)
}

// moveToBase leaves files out of the change. The scripts that first run a project's tests weaken none.
func (s *survey) moveToBase(ctx context.Context, paths []string) error {
	changes, err := s.Repo.Changes(ctx, s.Base, s.Commit)
	if err != nil {
		return err
	}
	var edits []gitops.Edit
	for _, change := range changes {
		if slices.Contains(paths, change.Path) {
			edits = append(edits, gitops.Edit{Path: change.Path, Entry: change.New, Remove: change.Deleted()})
		}
	}
	tree, err := s.Repo.EditTree(ctx, s.Base, edits)
	if err != nil {
		return err
	}
	s.Base, err = product.Commit(ctx, s.Repo, tree, s.Base)
	return err
}

func (s *survey) proveOnce(ctx context.Context) error {
	s.Note.Printf("Running the tests without the change's code.")
	proved, err := s.prover().Prove(ctx, s.story())
	if err != nil {
		return fmt.Errorf("prove the change: %w", err)
	}
	for i, suspicion := range proved.Suspicions {
		proved.Suspicions[i].Text = s.Secrets.Redact(suspicion.Text)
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
