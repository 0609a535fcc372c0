// Package proof tests a story's tests. The guards see that nothing which held
// before the story was weakened, fail-first that its tests fail without its
// code, and the probe that they notice faults in that code.
//
// All three build trees that mix the story with its base, and run the
// project's own checks on them.
package proof

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Prover judges stories. An error from it means that a run could not be made,
// and says nothing of the story.
type Prover struct {
	Repo   *gitops.Repository
	Config config.Config
	// Record are globs of the paths that belong to the sprint's record.
	Record []string
	// Check runs checks on a tree, and fills in check.Commit to do so.
	Check func(ctx context.Context, tree gitops.Hash, check job.Check) (job.CheckResult, error)
}

// Story is the change to judge.
type Story struct {
	// Base is the lane's base. The checks have passed on Commit.
	Base, Commit gitops.Hash
	Kind         backlog.Kind
	FirstLanding bool
	// BaseRed means that the checks are known to fail on Base.
	BaseRed bool
	// Files are the globs that the design expects to change, and Declared
	// those of the tests and check scripts that may.
	Files, Declared []string
	// Named are paths that count as declared if they exist already.
	Named []string
	// Since, if set, is the commit whose tests are guarded, in place of Base's. Later ones may change.
	Since gitops.Hash
	// Checked is how the checks passed on Commit. It says which known failures
	// the story fixes, and the probe goes by its times.
	Checked pipeline.CheckResults
	// Results are the single tests of that run, if the caller has them. They save another.
	Results []job.TestResult
	// Criteria are the tests that the implementer named.
	Criteria []pipeline.NamedTest
	Author   Author
}

// Author is who reads a refusal, which decides the way out that it gives.
type Author int

// The authors.
const (
	// Implementer can ask a tech lead for leave to change a test.
	Implementer Author = iota
	// Reviser has no tech lead to ask.
	Reviser
	// Person works outside any sprint, and runs scrum check.
	Person
)

// reserved reports whether a path is in .scrum or in the record, on a disk that ignores case too.
func (p Prover) reserved(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(append([]string{".scrum"}, p.Record...), func(pattern string) bool {
		dir := name
		for strings.Count(dir, "/") > strings.Count(pattern, "/") {
			dir = path.Dir(dir)
		}
		inside, _ := path.Match(pattern, dir)
		return name == pattern || inside && dir != name
	})
}

// CheckProtected returns a refusal if the story changes a protected path, .scrum/ or the
// sprint's documents. It runs no check, and no declaration lifts it.
func (p Prover) CheckProtected(ctx context.Context, story Story) (refusal string, err error) {
	changes, err := p.Repo.Changes(ctx, story.Base, story.Commit)
	if err != nil {
		return "", fmt.Errorf("list the story's changes: %w", err)
	}
	var closed []string
	for _, change := range changes {
		if story.Author != Person && p.reserved(change.Path) || glob.Match(p.Config.Protect, change.Path) {
			closed = append(closed, change.Path)
		}
	}
	if len(closed) == 0 {
		return "", nil
	}
	return refuseProtected(closed, story.Base).wordedFor(story.Author), nil
}

// Prove applies CheckProtected and the guards, then fail-first where the story
// needs a test and has not landed before, and then checks the tests that it names.
func (p Prover) Prove(ctx context.Context, story Story) (pipeline.Proof, error) {
	if refusal, err := p.CheckProtected(ctx, story); err != nil {
		return pipeline.Proof{}, err
	} else if refusal != "" {
		return pipeline.Proof{Refusal: refusal, Fault: pipeline.FaultProtected}, nil
	}
	t, err := p.newTrial(ctx, story)
	if err != nil {
		return pipeline.Proof{}, err
	}
	t.noteChanges()
	if err := t.guard(ctx); err != nil {
		return pipeline.Proof{}, fmt.Errorf("guard the existing tests: %w", err)
	}
	if t.proof.Refusal == "" {
		if err := t.proveAsOwed(ctx); err != nil {
			return pipeline.Proof{}, fmt.Errorf("run the tests without the story's code: %w", err)
		}
	}
	return t.conclude(ctx)
}

// proveAsOwed also tries tests that are not owed, where someone asks how they fare. That refuses nothing.
func (t *trial) proveAsOwed(ctx context.Context) error {
	hasCode := slices.ContainsFunc(t.changed, t.changesBehaviour)
	if t.FirstLanding && t.Kind.OwesTest() && (hasCode || t.Author != Person) {
		return t.failFirst(ctx)
	}
	var err error
	if t.FirstLanding && hasCode && slices.ContainsFunc(t.changed, file.isCase) && (t.Author == Person || len(t.Criteria) > 0) {
		err = t.failFirst(ctx)
	}
	t.proof.Strength, t.proof.Refusal, t.proof.Fault = pipeline.ProofNotOwed, "", ""
	return err
}

func (t *trial) conclude(ctx context.Context) (pipeline.Proof, error) {
	if t.proof.Refusal == "" {
		if err := t.checkCriteria(ctx); err != nil {
			return pipeline.Proof{}, fmt.Errorf("check the tests that the story names: %w", err)
		}
	}
	return bounded(t.proof), nil
}

// FailFirst runs the story's tests without its code, whatever its kind, and
// applies no guard.
func (p Prover) FailFirst(ctx context.Context, story Story) (pipeline.Proof, error) {
	t, err := p.newTrial(ctx, story)
	if err != nil {
		return pipeline.Proof{}, err
	}
	if err := t.failFirst(ctx); err != nil {
		return pipeline.Proof{}, fmt.Errorf("run the tests without the story's code: %w", err)
	}
	return t.conclude(ctx)
}

func bounded(proof pipeline.Proof) pipeline.Proof {
	cut := func(list []string, what string) []string {
		if len(list) <= pipeline.MaxProofItems {
			return list
		}
		proof.Notes = append(proof.Notes, fmt.Sprintf("Only %d of the %d %s are listed.", pipeline.MaxProofItems, len(list), what))
		return list[:pipeline.MaxProofItems]
	}
	proof.RedToGreen = cut(proof.RedToGreen, "tests that turned green")
	proof.PassAnyway = cut(proof.PassAnyway, "tests that pass anyway")
	proof.Hollow = cut(proof.Hollow, "hollow tests")
	proof.Skipped = cut(proof.Skipped, "skipped tests")
	proof.NotRun = cut(proof.NotRun, "tests that never run")
	proof.Declared = cut(proof.Declared, "declared changes")
	proof.Undeclared = cut(proof.Undeclared, "undeclared changes")
	proof.Outside = cut(proof.Outside, "files outside the design")
	return proof
}
