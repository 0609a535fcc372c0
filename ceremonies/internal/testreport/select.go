package testreport

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// maxSelection bounds the bytes of the chosen tests' names and files, which go on a command line.
const maxSelection = 30_000

// CanSelect reports whether the tests can be run without the others.
func CanSelect(tests []job.TestResult) bool {
	size := 0
	for _, test := range tests {
		size += len(test.File) + len(test.Name)
		// A name that was cut short is not the runner's.
		if test.Runner == "" || test.Name == "" || len(test.Name) > maxName-utf8.UTFMax || strings.ContainsRune(test.Name, 0) {
			return false
		}
	}
	return len(tests) > 0 && size <= maxSelection
}

// Answers reports whether a run of chosen tests says what the whole suite would
// of them. It may have missed one, or failed only for leaving the others out.
func Answers(tests, chosen []job.TestResult, passed bool) bool {
	ran := map[string]bool{}
	for _, test := range tests {
		ran[test.Title()] = true
	}
	red := immutable.Filter(tests, func(test job.TestResult) bool { return test.Status.Red() })
	for _, test := range chosen {
		// What does not load hides tests in any run, and so does a Go test that fails before its subtests, or panics.
		hides := func(failure job.TestResult) bool {
			return failure.Name == "" || failure.Name == failure.File || failure.Runner == job.GoTest && failure.Suite == test.Suite
		}
		if !ran[test.Title()] && !slices.ContainsFunc(red, hides) {
			return false
		}
	}
	return passed || len(red) > 0
}

func (r *Run) chosen(runner job.TestRunner) []job.TestResult {
	return immutable.Filter(r.Only, func(test job.TestResult) bool { return test.Runner == runner })
}

// dropUnchosen leaves out the results that may be an effect of the selection:
// runners report the tests that they filter out as skipped, and a format that
// no hook wrote may hold anything.
func (r *Run) dropUnchosen(tests []job.TestResult) []job.TestResult {
	titles, files := map[string]bool{}, map[string]bool{}
	for _, test := range r.Only {
		titles[test.Title()], files[test.File] = true, true
	}
	return slices.DeleteFunc(tests, func(test job.TestResult) bool {
		standsForChosen := titles[test.Title()] || test.Name == "" && files[test.File]
		isEmptiedFile := test.Status == job.TestPassed && test.Name == test.File
		return !standsForChosen && (test.Runner == "" || test.Status == job.TestSkipped || isEmptiedFile)
	})
}

// selectNodeTests names what is around each test too, since a subtest runs only if its parent does.
func (r *Run) selectNodeTests() error {
	var names []string
	for _, test := range r.chosen(job.NodeTest) {
		if test.Name == test.File {
			return nil
		}
		outermost, _, _ := strings.Cut(test.Suite, " > ")
		names = append(names, test.Name, outermost)
	}
	if names = immutable.Filter(names, func(name string) bool { return name != "" }); len(names) == 0 {
		return nil
	}
	return r.writeOptions("node-flags", []string{"--test-name-pattern=" + anyOf(names)})
}
