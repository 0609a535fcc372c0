package job

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
)

// TestResult is how one test ended.
type TestResult struct {
	// Suite is the package, class or file, where the runner names one.
	Suite  string
	Name   string
	Status TestStatus
	// File is the test's file, from the repository's root, where the runner tells it.
	File string `json:",omitempty"`
	// Message is the start of what a test that failed said, with its exception's type.
	Message string `json:",omitempty"`
	// Runner is empty for a test that was read from TAP or JUnit XML, which cannot be run alone.
	Runner TestRunner `json:",omitempty"`
}

// TestRunner is a program that can run chosen tests.
type TestRunner string

// The runners.
const (
	GoTest   TestRunner = "go test"
	Cargo    TestRunner = "cargo"
	Pytest   TestRunner = "pytest"
	Unittest TestRunner = "unittest"
	Vitest   TestRunner = "vitest"
	Jest     TestRunner = "jest"
	Mocha    TestRunner = "mocha"
	NodeTest TestRunner = "node:test"
)

// Title names the test for people, and in a sprint's record.
func (t TestResult) Title() string {
	if t.Suite == "" || t.Name == "" {
		return t.Suite + t.Name
	}
	return t.Suite + ": " + t.Name
}

// Titles lists the tests that ended in one of the ways.
func Titles(tests []TestResult, statuses ...TestStatus) []string {
	matching := immutable.Filter(tests, func(t TestResult) bool { return slices.Contains(statuses, t.Status) && t.Title() != "" })
	return immutable.Map(matching, TestResult.Title)
}

// TestStatus tells a test that ran from one that could not.
type TestStatus string

// The ways in which a test ends.
const (
	TestPassed  TestStatus = "passed"
	TestFailed  TestStatus = "failed"
	TestSkipped TestStatus = "skipped"
	// TestBroken means that the test, or with no Name its whole suite, did
	// not compile or load.
	TestBroken TestStatus = "broken"
	// TestKnown means that the test failed, and is one of the check's known failures.
	TestKnown TestStatus = "known"
)

// Red reports whether the test failed or could not run, and that counts.
func (s TestStatus) Red() bool { return s == TestFailed || s == TestBroken }

// KnownFailures are the tests that fail on the base.
type KnownFailures struct {
	// Titles has a title as often as tests of that title fail.
	Titles []string `json:",omitempty"`
	// Fixed are those of them that count all the same, since the code is said to fix them.
	Fixed []string `json:",omitempty"`
	// Any is for the run that finds them: every test that fails is one.
	Any bool `json:",omitempty"`
}

// Mark returns the tests, with the status TestKnown for those that fail and are known to.
func (k KnownFailures) Mark(tests []TestResult) []TestResult {
	left := map[string]int{}
	for _, title := range k.Titles {
		left[title]++
	}
	for _, title := range k.Fixed {
		delete(left, title)
	}
	return immutable.Map(tests, func(test TestResult) TestResult {
		// Node reports a file that does not load as a test, outside any suite.
		ran := test.Name != "" && (test.Status == TestFailed || test.Status == TestBroken && test.Suite != "")
		if ran && (k.Any || left[test.Title()] > 0) {
			left[test.Title()]--
			test.Status = TestKnown
		}
		return test
	})
}

// Passing lists the known failures that pass among the tests.
func (k KnownFailures) Passing(tests []TestResult) []string {
	failing := Titles(tests, TestFailed, TestBroken, TestKnown)
	passing := immutable.Filter(Titles(tests, TestPassed), func(title string) bool {
		return slices.Contains(k.Titles, title) && !slices.Contains(failing, title)
	})
	slices.Sort(passing)
	return slices.Compact(passing)
}
