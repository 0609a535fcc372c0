package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/internal/survey"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/templates"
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

func newReport(change Change, files int) Report {
	r := Report{
		OK: true, Change: change, Files: files, Checks: pipeline.CheckResults{}, FailOnBase: pipeline.CheckResults{}, KnownFailures: []string{},
		Tests: []Test{}, ChangedTests: []ChangedTest{}, Suspicions: []pipeline.Suspicion{}, Notes: []string{},
	}
	if len(change.strays) > 0 {
		r.Notes = append(r.Notes, "These untracked files were left out as no code, until you `git add` them: "+text.ListSome(change.strays, maxNamedFiles)+".")
	}
	return r
}

func (r *Report) noteConfig(files []gitops.Change) {
	if slices.ContainsFunc(files, func(f gitops.Change) bool { return f.Path == config.Path }) {
		r.Notes = append(r.Notes, "It changes "+config.Path+". The settings that were used are those in your checkout.")
	}
}

// fill adds what the survey found.
func (c *checker) fill(ctx context.Context, r *Report, found survey.Result, by rules) error {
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
	story := proof.Story{Base: c.change.Base, Commit: c.change.Commit, Results: found.Tests}
	if r.Fault == pipeline.FaultNoTest {
		code, err := c.prover(by).Code(ctx, story)
		if err != nil {
			return err
		}
		r.Reason += "\n\n" + c.change.describeCode(code)
	}
	locate, err := c.prover(by).Locator(ctx, story)
	if err != nil {
		return err
	}
	for i, test := range r.Tests {
		r.Tests[i].Path, r.Tests[i].Line = locate(test.Name)
	}
	return nil
}

// maxNamedFiles is how many files a refusal or a note names.
const maxNamedFiles = 10

// describeCode names the files that owe a test. The untracked ones come first, as the user may not know that they count.
func (c Change) describeCode(code []string) string {
	var untracked, tracked []string
	for _, path := range code {
		if line := "- " + templates.Line(path); slices.Contains(c.untracked, path) {
			untracked = append(untracked, line+" (untracked)")
		} else {
			tracked = append(tracked, line)
		}
	}
	lines := slices.Concat(untracked, tracked)
	if more := len(lines) - maxNamedFiles; more > 0 {
		lines = append(lines[:maxNamedFiles], fmt.Sprintf("- and %d more", more))
	}
	description := "These files were counted as code:\n\n" + strings.Join(lines, "\n")
	if len(untracked) > 0 && c.head != "" {
		description += "\n\nIf an untracked file is no part of the change, have git ignore it, or check only what is committed with `scrum check HEAD`."
	}
	return description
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
