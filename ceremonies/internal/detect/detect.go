// Package detect works out how a project is built, tested and set up, so that
// a sprint needs no configuration. It reads a tree and runs nothing.
package detect

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/config"
)

// Project is what a tree says about how to work on it.
type Project struct {
	// Name is for people, as in "Go" or "Go and Node (pnpm)".
	Name string
	// Checks end with the one named "test".
	Checks config.Checks
	// Tests are globs of the test files, their helpers and their fixtures.
	Tests []string
	// Setup is a shell command that readies a worktree, where one is needed.
	Setup string
	// Keep are the ignored paths that are costly to make again.
	Keep []string
}

// evidence is how sure it is that a toolchain is what tests the project.
type evidence int

const (
	absent evidence = iota
	// declared is a manifest alone, which may be there only for tooling.
	declared
	// scripted is a way to run tests, which may only wrap another toolchain.
	scripted
	// native is a manifest together with code or tests of its own.
	native
)

// toolchain is one way to build and test a tree. Its commands can be joined
// with &&.
type toolchain struct {
	evidence           evidence
	name               string
	setup, build, test string
	tests, keep        []string
}

// detectors are in order of preference.
var detectors = []func(*tree) toolchain{golang, rust, jvm, node, makefile, python, cmake}

// Find detects the project at the root of files, and reports whether there is
// a way to test it. It reads a few manifests and lists a bounded number of
// folders, and takes a file that it cannot read to be missing.
func Find(files fs.FS) (Project, bool) {
	t := newTree(files)
	var best []toolchain
	for _, detector := range detectors {
		found := detector(t)
		switch {
		case found.evidence == absent:
		case len(best) == 0 || found.evidence > best[0].evidence:
			best = []toolchain{found}
		case found.evidence == native:
			best = append(best, found)
		}
	}
	if len(best) == 0 {
		return Project{}, false
	}
	return combine(best), true
}

// combine puts every toolchain's tests in the one test check, since that is
// the check which must fail without a story's code, whatever its language.
func combine(toolchains []toolchain) Project {
	var (
		project                      Project
		names, setups, builds, tests []string
	)
	for _, c := range toolchains {
		names = append(names, c.name)
		setups, builds, tests = append(setups, c.setup), append(builds, c.build), append(tests, c.test)
		project.Tests = union(project.Tests, c.tests)
		project.Keep = union(project.Keep, c.keep)
	}
	project.Name, project.Setup = strings.Join(names, " and "), sequence(setups...)
	if build := sequence(builds...); build != "" {
		project.Checks = config.Checks{{Name: "build", Command: build}}
	}
	project.Checks = append(project.Checks, config.Check{Name: config.TestCheck, Command: sequence(tests...)})
	return project
}

// union keeps the order in which items first appear.
func union(lists ...[]string) []string {
	var all []string
	for _, item := range slices.Concat(lists...) {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
