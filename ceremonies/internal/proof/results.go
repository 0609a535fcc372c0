package proof

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// results are the single tests of the story's tree, and whose they are.
type results struct {
	outcome
	origins
}

// compare runs the tests on the story, and records how each had ended without its code.
func (t *trial) compare(ctx context.Context, without outcome) (results, error) {
	with, err := t.runOnStory(ctx)
	if err != nil {
		return results{}, err
	}
	r := results{with, t.findOrigins(with.Tests, without.red())}
	t.record(without.Tests)
	for _, test := range r.passing() {
		if _, ran := t.withoutCode[test.Title()]; !ran && t.didNotLoad(test, without) && r.of(test) != untouched {
			t.withoutCode[test.Title()] = pipeline.OutcomeBroken
		}
	}
	t.proof.Skipped = titles(r.own(job.TestSkipped))
	t.proof.NotRun = t.neverRun(r)
	return r, nil
}

var (
	// missingExport matches the failure of a test that asks a module or a class for what it does not have.
	missingExport = lazy.Regexp(`^AttributeError: (module|type object) `)
	// missingName matches one that may only be for want of a function, a parameter or a field.
	missingName = lazy.Regexp(`(?:Attribute|Name|Import|Reference)Error|is not (a function|a constructor|iterable)|of undefined|` +
		`unexpected keyword argument|positional argument|takes no arguments`)
)

// record notes how tests ended without the story's code. Of several with one title, a failure counts.
func (t *trial) record(tests []job.TestResult) {
	for _, test := range tests {
		_, seen := t.withoutCode[test.Title()]
		switch {
		case test.Status == job.TestBroken, test.Status == job.TestFailed && missingExport().MatchString(test.Message):
			t.withoutCode[test.Title()] = pipeline.OutcomeBroken
		case test.Status == job.TestFailed:
			t.withoutCode[test.Title()] = pipeline.OutcomeFailed
		case seen:
		case test.Status == job.TestPassed:
			t.withoutCode[test.Title()] = pipeline.OutcomePassed
		default:
			t.withoutCode[test.Title()] = pipeline.OutcomeNotTried
		}
	}
}

// didNotLoad tells a test that has no result for want of the code from one that another's crash kept from running.
func (t *trial) didNotLoad(test job.TestResult, without outcome) bool {
	if without.passed() {
		return false
	}
	isBroken := func(other job.TestResult) bool {
		return other.Status == job.TestBroken || other.Status.Red() && other.Name == ""
	}
	suiteRan := func(other job.TestResult) bool {
		return other.Name != "" && other.Suite == test.Suite && other.File == test.File
	}
	return len(without.red()) == 0 || without.strength == pipeline.ProofCompile ||
		slices.ContainsFunc(without.Tests, isBroken) && !slices.ContainsFunc(without.Tests, suiteRan)
}

func (r results) passing() []job.TestResult {
	return immutable.Filter(r.Tests, func(test job.TestResult) bool { return test.Status == job.TestPassed && test.Title() != "" })
}

// own returns the tests that the story added or changed, and that ended in that way with its code.
func (r results) own(status job.TestStatus) []job.TestResult {
	return immutable.Filter(r.Tests, func(test job.TestResult) bool { return test.Status == status && r.of(test).isOwn() })
}

// ended returns the tests that pass with the story's code, and ended in that way without it.
func (t *trial) ended(r results, how pipeline.TestOutcome) []job.TestResult {
	return immutable.Filter(r.passing(), func(test job.TestResult) bool { return t.withoutCode[test.Title()] == how })
}

// closest narrows tests to the story's, as one that does not compile takes its neighbours
// down with it. They are its own, or else those whose names may be computed.
func (r results) closest(tests []job.TestResult) []job.TestResult {
	if slices.ContainsFunc(r.Tests, func(test job.TestResult) bool { return r.of(test).isOwn() }) {
		return immutable.Filter(tests, func(test job.TestResult) bool { return r.of(test).isOwn() })
	}
	return tests
}

func (r results) added(tests []job.TestResult) []job.TestResult {
	return immutable.Filter(tests, func(test job.TestResult) bool { return r.of(test) == brandNew })
}

func titles(tests []job.TestResult) []string {
	return immutable.Distinct(immutable.Map(tests, job.TestResult.Title))
}

// neverRun lists the tests that the story declares and that have no result. It keeps
// quiet where a runner that names no tests may run them.
func (t *trial) neverRun(r results) (names []string) {
	if len(immutable.Filter(t.Config.Checks, isTesting)) > 1 {
		return nil
	}
	for _, f := range r.files {
		if !f.isCase() || !f.mayBeNamedIn(r.Tests) {
			continue
		}
		old := testsDeclaredIn(f.testsIn(t.before))
		for _, name := range testsDeclaredIn(f.testsIn(t.after)) {
			hasResult := func(test job.TestResult) bool { return strings.Contains(test.Title(), name) }
			if !slices.Contains(old, name) && !slices.ContainsFunc(r.Tests, hasResult) {
				names = append(names, f.Path+": "+name)
			}
		}
	}
	return immutable.Distinct(names)
}

// mayBeNamedIn reports whether the results come from a runner of the file's language.
func (f testFile) mayBeNamedIn(tests []job.TestResult) bool {
	return len(f.after.tests) > 0 || slices.ContainsFunc(tests, func(test job.TestResult) bool {
		return f.goPackage != "" && isGoTest(test) || test.File != "" && path.Ext(test.File) == path.Ext(f.Path)
	})
}
