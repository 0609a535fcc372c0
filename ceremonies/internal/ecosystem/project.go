// Package ecosystem works out how a project is built, tested and set up, so that
// a sprint needs no configuration. It reads a tree and runs nothing.
package ecosystem

import (
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Project is what a tree says about how to work on it.
type Project struct {
	// Name is for people, as in "Go" or "Go and Node (pnpm)".
	Name string
	// Checks end with the one named "test".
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

// confidence is how sure it is that a toolchain is what tests the project.
type confidence int

const (
	absent confidence = iota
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
	confidence         confidence
	name               string
	setup, build, test string
	tests, keep, tools []string
	gates              config.Checks
}

// detectors are in order of preference.
var detectors = []func(*tree) toolchain{golang, rust, jvm, node, makefile, python, cmake}

// Find detects the project at the root of files, and reports whether there is
// a way to test it. It reads a few manifests and lists a bounded number of
// directories, and takes a file that it cannot read to be missing.
func Find(files fs.FS) (Project, bool) {
	t := newTree(files)
	var best []toolchain
	for _, detector := range detectors {
		found := detector(t)
		switch {
		case found.confidence == absent:
		case len(best) == 0 || found.confidence > best[0].confidence:
			best = []toolchain{found}
		case found.confidence == native:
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
		project.Tools = union(project.Tools, c.tools)
		project.Optional = append(project.Optional, c.gates...)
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

// Bounds on what is read of a tree, which may be huge.
const (
	maxFileBytes = 1 << 20
	maxDirs      = 200
)

// foreignDirs hold files that say nothing about the project's own code.
var foreignDirs = []string{"node_modules", "vendor", "third_party", "testdata", "fixtures", "examples", "venv"}

type tree struct {
	files fs.FS
	// list lists the files in the directories nearest to the root.
	list func() []string
}

func newTree(files fs.FS) *tree {
	return &tree{files: files, list: sync.OnceValue(func() []string { return listFiles(files) })}
}

func listFiles(files fs.FS) []string {
	var found []string
	dirs := []string{"."}
	for i := 0; i < min(len(dirs), maxDirs); i++ {
		entries, _ := fs.ReadDir(files, dirs[i])
		for _, entry := range entries {
			switch name := entry.Name(); {
			case !entry.IsDir():
				found = append(found, path.Join(dirs[i], name))
			case name == "test" || name == "tests":
				// Tests are what is looked for, so they are listed first.
				dirs = slices.Insert(dirs, i+1, path.Join(dirs[i], name))
			case !strings.HasPrefix(name, ".") && !slices.Contains(foreignDirs, name):
				dirs = append(dirs, path.Join(dirs[i], name))
			}
		}
	}
	return found
}

// matching returns the listed files whose paths match.
func (t *tree) matching(pattern *regexp.Regexp) []string {
	return immutable.Filter(t.list(), pattern.MatchString)
}

// has reports whether any of the paths exists.
func (t *tree) has(paths ...string) bool { return t.first(paths...) != "" }

// first returns the first of the paths that exists, or "".
func (t *tree) first(paths ...string) string {
	for _, name := range paths {
		if _, err := fs.Stat(t.files, name); err == nil {
			return name
		}
	}
	return ""
}

// read returns the start of a file with Unix line ends, or "".
func (t *tree) read(name string) string {
	file, err := t.files.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileBytes))
	return text.Normalize(data)
}

// readTOML decodes as much of a file as it can.
func (t *tree) readTOML(name string, into any) {
	_ = toml.Unmarshal([]byte(t.read(name)), into)
}

// script returns the command that runs a shell script at the root. One that
// was committed from Windows is often not executable.
func (t *tree) script(name string) string {
	if info, err := fs.Stat(t.files, name); err == nil && info.Mode()&0o100 != 0 {
		return "./" + name
	}
	return "sh ./" + name
}
