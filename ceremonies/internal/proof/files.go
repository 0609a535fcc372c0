package proof

import (
	"io/fs"
	"path"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

// file is one of the story's changes, and the part that it plays.
type file struct {
	gitops.Change
	// test covers fixtures and helpers too. support marks a helper that the
	// tests globs miss.
	test, support bool
	// script means that the story's checks read the file, and guarded that the
	// base's do. A test runner in the tests' directory is both test and script.
	script, guarded bool
	// hook marks a new test file that could keep other tests from running.
	hook     bool
	declared bool
	// product marks a file that the checks run, and that was not taken for a script.
	product bool
	// inSource marks the tests inside a source file, whose code is a file of its own in the list.
	inSource bool

	// revert undoes the change in the story's tree, and apply makes it in the
	// base's. For a manifest they move only the part that is a script, and for
	// tests inside a source file only those.
	revert, apply gitops.Edit
	// remove takes the tests out of the story's tree. Blank leaves their file, which a script may name.
	remove, blank gitops.Edit
}

var (
	document = lazy.Regexp(`(?i)\.(md|mdx|markdown|rst|adoc)$|^docs?/|(^|/)(readme|changelog|license|notice)(\.txt)?$`)
	// upkeep matches what no test could be asked for: settings, lists of dependencies, and pictures.
	upkeep = lazy.Regexp(`(?i)(^|/)\.|(^|/)(go\.(mod|sum|work)|(package|composer|renovate)\.json|(pyproject|cargo)\.toml|` +
		`setup\.cfg|gemfile|pom\.xml|requirements[^/]*\.txt|authors|codeowners|changes|history)$|[.-]lock(\.\w+)?$|\.(png|jpe?g|gif|svg|ico|webp)$`)
	supportName = lazy.Regexp(`(?i)(^|/)(test[-_]?(utils?|helpers?|lib|support)(/|\.\w+$)|conftest\.py$)`)
	helperName  = lazy.Regexp(`(?i)(^|[/_-])(helpers?|lib|utils?|common|support|setup|harness|assert)(/|\.\w+$)`)
	goHelpers   = lazy.Regexp(`(^|[/_])(test)?helpers?_test\.go$`)
	// caseName is how runners know a test, whatever it is a test of.
	caseName = lazy.Regexp(`(?i)[._-](test|spec)\.\w+$|(^|/)test_\w+\.py$`)
)

func (f file) isCode() bool   { return !f.test && !f.script && !document().MatchString(f.Path) }
func (f file) isTest() bool   { return f.test }
func (f file) isScript() bool { return f.script }

// isHelper reports whether the file serves tests without being one.
func (f file) isHelper() bool {
	if f.support || goHelpers().MatchString(f.Path) {
		return f.test
	}
	return f.test && !f.inSource && !caseName().MatchString(f.Path) && (supportName().MatchString(f.Path) || helperName().MatchString(f.Path))
}

// isCase reports whether the story adds or changes a test proper, or its data.
func (f file) isCase() bool { return f.test && !f.isHelper() && !f.Deleted() }

var (
	goHook    = lazy.Regexp(`(?m)^func (TestMain|init)\(`)
	otherHook = lazy.Regexp(`(?m)\.only\(|^\s*(fit|fdescribe)\(|\b(process\.exit|os\._exit|pytest\.exit)\(|^exit( 0)?\s*$`)
)

func isHook(name string, content []byte) bool {
	if path.Ext(name) == ".go" {
		return goHook().Match(content)
	}
	return path.Base(name) == "conftest.py" || otherHook().Match(content)
}

type files []file

func (list files) where(keep func(file) bool) files { return immutable.Filter(list, keep) }

func (list files) paths() []string {
	return slices.Compact(immutable.Map(list, func(f file) string { return f.Path }))
}

func (list files) revert() []gitops.Edit {
	return immutable.Map(list, func(f file) gitops.Edit { return f.revert })
}

func (list files) apply() []gitops.Edit {
	return immutable.Map(list, func(f file) gitops.Edit { return f.apply })
}

func put(name string, entry gitops.Entry) gitops.Edit {
	return gitops.Edit{Path: name, Entry: entry, Remove: entry == gitops.Entry{}}
}

// corrupt returns edits after which the tests are valid in no language. Checks
// that still pass do not run them.
func corrupt(tests []string) []gitops.Edit {
	return immutable.Map(tests, func(name string) gitops.Edit {
		return gitops.Edit{Path: name, Content: []byte("exit 1 )(\n")}
	})
}

// testsIn returns the file's text in a tree, and of a source file only the tests.
func (f file) testsIn(tree fs.FS) string {
	content := read(tree, f.Path)
	if f.inSource {
		_, content = splitRust(content)
	}
	return string(content)
}
