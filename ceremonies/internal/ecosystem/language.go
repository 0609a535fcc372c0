package ecosystem

import (
	"regexp"
	"slices"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// languages are in order of preference.
var languages = []language{
	golang{}, rust{}, jvm{}, dotnet{}, swift{}, elixir{}, ruby{}, php{}, node{}, deno{}, makefile{}, python{}, cmake{},
}

// language is all that is known of one ecosystem. It may also be a linker or a wrapper.
type language interface {
	conventions() conventions
	// detect is called for the top of the tree, and for each directory with a marker.
	detect(t *tree) toolchain
}

// linker is a language whose manifests can depend on directories.
type linker interface {
	// localPaths returns those directories, as the manifests in t name them.
	localPaths(t *tree) []string
}

// wrapper is a language with programs that run other commands, as npm and make do.
type wrapper interface {
	// unwrap returns what a command in t runs, or false if it cannot tell.
	unwrap(t *tree, args []string) ([]call, bool)
}

// conventions are what holds for every project in a language.
type conventions struct {
	// markers are patterns for the names of the files at a project's top.
	markers []string
	// isPart reports that a directory has a marker and is no project of its own. It may be nil.
	isPart func(t *tree) bool
	// manifests are globs of the files that a setup depends on.
	manifests []string
	// tests are globs of test files, their helpers and their fixtures. A product file
	// that is taken for a test would stay in place when a story's tests run without
	// its code. So names that products use too, such as spec/ and mocks/, are left out.
	tests []string
	// testFile matches the path of a file that surely holds tests.
	testFile func() *regexp.Regexp
	// runners are the commands that run tests, such as "go test".
	runners []string
	linters []linter
}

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

// maxRuns bounds how often a toolchain's tests run, its variants included.
const maxRuns = 3

// toolchain is one way to build and test a directory. Its commands run there,
// and can be joined with &&.
type toolchain struct {
	confidence         confidence
	name               string
	setup, build, test string
	// variants run the same tests in another configuration, each as a suite of its own.
	variants []string
	gates    []gate
	// keep is written as in .gitignore.
	keep, tools []string
	leftOut     []LeftOut
	// obstacle is why a declared toolchain is no suite, if not for lack of tests.
	obstacle string
	// testedAbove means that the tests of an enclosing project include these.
	testedAbove bool
	// workspace means that the projects below need its setup and its build.
	workspace bool
}

var (
	testDirs = []string{"**/test/**", "**/tests/**", "**/testdata/**"}

	// otherTests and otherManifests are of toolchains that Find does not know,
	// since a user may have configured their checks and their setup.
	otherTests = []string{
		"**/{test,tests,test_*,test-*,*_test,*-test,*.test}.{sh,bash}", "**/*.bats", "t/**",
		"**/*_{spec,test}.{lua,dart}", "**/*{Test,Tests}.{java,kt,scala}",
	}
	otherManifests = []string{"pubspec.{yaml,lock}", ".tool-versions", "{,.}mise.toml"}
)

// TestGlobs returns the conventions of all common languages for test files,
// their helpers and their fixtures. It serves a project of no known kind.
func TestGlobs() []string {
	var globs []string
	for _, l := range languages {
		if _, wrapsAny := l.(makefile); !wrapsAny {
			globs = union(globs, l.conventions().tests)
		}
	}
	return union(globs, otherTests)
}

var allManifests = lazyList(func(c conventions) []string { return c.manifests })

// IsManifest reports whether a change to the file, at any depth, means that a
// worktree's setup must run again.
func IsManifest(path string) bool {
	matches := func(name string) bool { return doublestar.MatchUnvalidated("**/"+name, path) }
	return slices.ContainsFunc(allManifests(), matches) || slices.ContainsFunc(otherManifests, matches)
}

// lazyList gathers one list from the conventions of all languages, when it is first needed.
func lazyList[T any](of func(conventions) []T) func() []T {
	return sync.OnceValue(func() []T {
		var all []T
		for _, l := range languages {
			all = append(all, of(l.conventions())...)
		}
		return all
	})
}
