// Package ecosystem works out how a project is built, tested and set up, so that
// a sprint needs no configuration. It reads a tree and runs nothing.
//
// Each language is a file that implements the interface in language.go.
package ecosystem

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Project is what a tree says about how to work on it.
type Project struct {
	// Name is for people, as in "Go" or "Go and Node (pnpm)".
	Name string
	// Checks end with the one named "test". Where that has several suites, or one
	// in a subdirectory, it is a chain of subshells, one for each.
	Checks config.Checks
	// Optional are the project's own lint, format and type checks. They change no
	// file, and count only if they pass on the base.
	Optional config.Checks
	// LeftOut are the suites and gates that were seen and are not run.
	LeftOut []LeftOut
	// Tools are the programs that Setup and Checks need on PATH.
	Tools []string
	// Tests are globs of the test files, their helpers and their fixtures.
	Tests []string
	// Setup is a shell command that readies a worktree, where one is needed.
	Setup string
	// Keep are the ignored paths that are costly to make again.
	Keep []string
}

// LeftOut is a suite or a gate that no check runs.
type LeftOut struct{ What, Why string }

// Find detects the projects in files, and reports whether there is a way to test
// one. If there is none, only LeftOut is set. It reads manifests and CI files,
// lists a bounded number of directories, and takes a file that it cannot read
// to be missing.
func Find(files fs.FS) (Project, bool) {
	parts, left := selectParts(newTree(files))
	if len(parts) == 0 {
		return Project{LeftOut: summarize(left)}, false
	}
	return combine(parts, left), true
}

// combine puts every suite in the one test check, since that is the check which
// must fail without a story's code, whatever its language.
func combine(parts []*part, left []LeftOut) Project {
	var (
		project               Project
		names, setups, builds []string
	)
	for _, p := range parts {
		names = union(names, []string{p.name})
		setups, builds = append(setups, inDir(p.dir, p.setup)), append(builds, inDir(p.dir, p.build))
		project.Tests = union(project.Tests, testGlobsIn(p.dir, p.language.conventions().tests))
		project.Keep = union(project.Keep, keepIn(p.dir, p.keep))
		project.Tools = union(project.Tools, p.tools)
		for _, out := range p.leftOut {
			left = append(left, LeftOut{located(out.What, p.dir), out.Why})
		}
	}
	project.Name, project.Setup = listOf(names), sequence(setups...)
	if build := sequence(builds...); build != "" {
		project.Checks = config.Checks{{Name: buildCheck, Command: build}}
	}
	project.Checks = append(project.Checks, config.Check{Name: config.TestCheck, Command: testCommand(parts)})
	optional, surplus := nameGates(parts)
	project.Optional, project.LeftOut = optional, summarize(append(left, surplus...))
	return project
}

func testCommand(parts []*part) string {
	suites := immutable.Filter(parts, (*part).isSuite)
	if only := suites[0]; len(suites) == 1 && len(only.variants) == 0 {
		return inDir(only.dir, only.test)
	}
	var subshells []string
	for _, p := range suites {
		for _, command := range append([]string{p.test}, p.variants...) {
			subshells = append(subshells, cmp.Or(when(p.dir == ".", "("+command+")"), inDir(p.dir, command)))
		}
	}
	return sequence(subshells...)
}

var globSyntax = regexp.MustCompile(`[*?\[\]{}\\]`)

func literalGlob(dir string) string { return globSyntax.ReplaceAllString(dir, `\$0`) }

// testGlobsIn moves the globs that start at a project's top to its directory.
func testGlobsIn(dir string, globs []string) []string {
	return immutable.Map(globs, func(glob string) string {
		if strings.HasPrefix(glob, "**/") {
			return glob
		}
		return path.Join(literalGlob(dir), glob)
	})
}

// keepIn does the same for patterns that are written as in .gitignore.
func keepIn(dir string, patterns []string) []string {
	return immutable.Map(patterns, func(pattern string) string {
		if !strings.HasPrefix(pattern, "/") {
			return pattern
		}
		return path.Join("/", literalGlob(dir), pattern)
	})
}

func located(what, dir string) string {
	if dir == "." {
		return what
	}
	return what + " in " + dir + "/"
}

// maxNamed is how many things a short list names.
const maxNamed = 4

// summarize makes one entry of those that have the same reason.
func summarize(left []LeftOut) []LeftOut {
	var reasons []string
	things := map[string][]string{}
	for _, out := range left {
		reasons = union(reasons, []string{out.Why})
		things[out.Why] = append(things[out.Why], out.What)
	}
	var entries []LeftOut
	for _, why := range reasons {
		entries = append(entries, LeftOut{shortList(things[why]), why})
	}
	return entries
}

// shortList names the first few items, each once, and counts the rest.
func shortList(items []string) string {
	named := union(items)
	if more := len(named) - maxNamed; more > 1 {
		named = append(named[:maxNamed], fmt.Sprintf("%d more", more))
	}
	return listOf(named)
}

// listOf joins words as in "a, b and c".
func listOf(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// union keeps the order in which items first appear.
func union(lists ...[]string) []string {
	var all []string
	seen := map[string]bool{}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			seen[item] = true
			all = append(all, item)
		}
	}
	return all
}
