package check

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/internal/survey"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Report is the verdict on a change, and what --json prints. Its lists are never null.
type Report struct {
	// OK means that the change holds, or that there is none.
	OK bool `json:"ok"`
	// Fault says why it does not hold. Reason is Markdown, with the way out.
	Fault  pipeline.Fault `json:"fault,omitempty"`
	Reason string         `json:"reason,omitempty"`

	Change Change `json:"change"`
	// Files counts the changed files. With none, nothing was run.
	Files    int          `json:"files"`
	Kind     backlog.Kind `json:"kind,omitempty"`
	KindFrom KindSource   `json:"kind_from,omitempty"`

	Checks pipeline.CheckResults `json:"checks"`
	// FailOnBase are the checks that do not count since they fail on the base too, and KnownFailures such tests.
	FailOnBase    pipeline.CheckResults `json:"fail_on_base"`
	KnownFailures []string              `json:"known_failures"`

	Strength     pipeline.Strength    `json:"strength,omitempty"`
	Tests        []Test               `json:"tests"`
	ChangedTests []ChangedTest        `json:"changed_tests"`
	Suspicions   []pipeline.Suspicion `json:"suspicions"`
	// Probe is nil where it is off, or was not reached.
	Probe *pipeline.Probe `json:"probe,omitempty"`
	Notes []string        `json:"notes"`
	// Review is nil unless it was asked for, and all else holds.
	Review *Review `json:"review,omitempty"`
}

// The faults that are not the proof's.
const (
	FaultChecks pipeline.Fault = "checks-failed"
	FaultReview pipeline.Fault = "review-failed"
)

// KindSource says where a change's kind comes from.
type KindSource string

// The sources.
const (
	KindByDefault    KindSource = "default"
	KindFromFlag     KindSource = "flag"
	KindFromSubjects KindSource = "subjects"
)

// Test is a single test, or a file of them where the runner names none.
type Test struct {
	Name   string     `json:"name"`
	Result TestResult `json:"result"`
	// Path and Line are left out where they were not found.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
}

// TestResult is what a test says of a change.
type TestResult string

// The results, as in pipeline.Proof. Fails is for a test that fails on the change.
const (
	Fails        TestResult = "fails"
	Proves       TestResult = "proves"
	Hollow       TestResult = "hollow"
	PassesAnyway TestResult = "passes-anyway"
	Skipped      TestResult = "skipped"
	NotRun       TestResult = "not-run"
)

// ChangedTest is an old test file or check script that the change alters.
type ChangedTest struct {
	Path string `json:"path"`
	// Allowed means that Options.AllowTestChanges names it, so that its old form was not run.
	Allowed bool `json:"allowed"`
}

// TestsThat lists the tests with a result.
func (r Report) TestsThat(result TestResult) []Test {
	return slices.DeleteFunc(slices.Clone(r.Tests), func(test Test) bool { return test.Result != result })
}

func newReport(change Change, files []gitops.Change) Report {
	r := Report{
		OK: true, Change: change, Files: len(files), Checks: pipeline.CheckResults{}, FailOnBase: pipeline.CheckResults{}, KnownFailures: []string{},
		Tests: []Test{}, ChangedTests: []ChangedTest{}, Suspicions: []pipeline.Suspicion{}, Notes: []string{},
	}
	if slices.ContainsFunc(files, func(f gitops.Change) bool { return f.Path == config.Path }) {
		r.Notes = append(r.Notes, "It changes "+config.Path+". The settings that were used are those in your checkout.")
	}
	return r
}

// fill adds what the survey found.
func (c *checker) fill(ctx context.Context, r *Report, found survey.Result) error {
	r.Checks = append(r.Checks, trimmed(found.Checks)...)
	r.FailOnBase = append(r.FailOnBase, trimmed(found.Dropped)...)
	r.KnownFailures = append(r.KnownFailures, found.KnownFailures...)
	if failure, failed := found.Checks.Failure(); failed {
		r.OK, r.Fault = false, FaultChecks
		r.addTests(Fails, failure.FailedTests)
	}
	if found.Proof != nil {
		r.addProof(*found.Proof)
	}
	r.Probe = found.Probe
	locate, err := c.prover().Locator(ctx, proof.Story{Base: c.change.Base, Commit: c.change.Commit, Results: found.Tests})
	if err != nil {
		return err
	}
	for i, test := range r.Tests {
		r.Tests[i].Path, r.Tests[i].Line = locate(test.Name)
	}
	return nil
}

// trimmed leaves out the logs, which go with the worktree, and the output of what passed.
func trimmed(results pipeline.CheckResults) pipeline.CheckResults {
	bare := results.Bare()
	for i, result := range results {
		if result.Exit != 0 {
			bare[i].Output = result.Output
		}
	}
	return bare
}

func (r *Report) addProof(p pipeline.Proof) {
	r.OK, r.Fault, r.Reason, r.Strength = p.Refusal == "", p.Fault, p.Refusal, p.Strength
	r.addTests(Proves, p.RedToGreen)
	r.addTests(Hollow, p.Hollow)
	r.addTests(PassesAnyway, p.PassAnyway)
	r.addTests(Skipped, p.Skipped)
	r.addTests(NotRun, p.NotRun)
	for _, path := range p.Undeclared {
		r.ChangedTests = append(r.ChangedTests, ChangedTest{Path: path})
	}
	for _, path := range p.Declared {
		r.ChangedTests = append(r.ChangedTests, ChangedTest{Path: path, Allowed: true})
	}
	r.Suspicions = append(r.Suspicions, p.Suspicions...)
	r.Notes = append(r.Notes, p.Notes...)
}

func (r *Report) addTests(result TestResult, names []string) {
	for _, name := range names {
		r.Tests = append(r.Tests, Test{Name: name, Result: result})
	}
}
