package proof

import (
	"path"
	"regexp"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// file is one of the story's changes, and the part that it plays.
type file struct {
	gitops.Change
	// test covers fixtures and helpers too. support marks a helper that the
	// tests globs miss.
	test, support bool
	// script means that the story's checks read the file, and guarded that the
	// base's do. A test runner in the tests' folder is both test and script.
	script, guarded bool
	// hook marks a new test file that could keep other tests from running.
	hook     bool
	declared bool
	// product marks a file that the checks run, and that was not taken for a script.
	product bool

	// back undoes the change in the story's tree, and forth makes it in the
	// base's. For a manifest they move only the part that is a script.
	back, forth gitops.Edit
}

var (
	document    = regexp.MustCompile(`(?i)\.(md|mdx|markdown|rst|adoc)$|^docs?/|(^|/)(readme|changelog|license|notice)(\.txt)?$`)
	supportName = regexp.MustCompile(`(?i)(^|/)(test[-_]?(utils?|helpers?|lib|support)(/|\.\w+$)|conftest\.py$)`)
	helperName  = regexp.MustCompile(`(?i)(^|[/_-])(helpers?|lib|utils?|common|support|setup|harness|assert)(/|\.\w+$)`)
	goHelpers   = regexp.MustCompile(`(^|[/_])(test)?helpers?_test\.go$`)
	// caseName is how runners know a test, whatever it is a test of.
	caseName = regexp.MustCompile(`(?i)[._-](test|spec)\.\w+$|(^|/)test_\w+\.py$`)
)

func (f file) isCode() bool   { return !f.test && !f.script && !document.MatchString(f.Path) }
func (f file) isScript() bool { return f.script }

// isHelper reports whether the file serves tests without being one.
func (f file) isHelper() bool {
	if f.support || goHelpers.MatchString(f.Path) {
		return f.test
	}
	return f.test && !caseName.MatchString(f.Path) && (supportName.MatchString(f.Path) || helperName.MatchString(f.Path))
}

// isCase reports whether the story adds or changes a test proper, or its data.
func (f file) isCase() bool { return f.test && !f.isHelper() && !f.Deleted() }

var (
	goHook    = regexp.MustCompile(`(?m)^func (TestMain|init)\(`)
	otherHook = regexp.MustCompile(`(?m)\.only\(|^\s*(fit|fdescribe)\(|\b(process\.exit|os\._exit|pytest\.exit)\(|^exit( 0)?\s*$`)
)

func isHook(name string, content []byte) bool {
	if path.Ext(name) == ".go" {
		return goHook.Match(content)
	}
	return path.Base(name) == "conftest.py" || otherHook.Match(content)
}

type files []file

func (fs files) where(keep func(file) bool) files { return immutable.Filter(fs, keep) }

func (fs files) paths() []string {
	return immutable.Map(fs, func(f file) string { return f.Path })
}

func (fs files) back() []gitops.Edit {
	return immutable.Map(fs, func(f file) gitops.Edit { return f.back })
}

func (fs files) forth() []gitops.Edit {
	return immutable.Map(fs, func(f file) gitops.Edit { return f.forth })
}

func put(name string, entry gitops.Entry) gitops.Edit {
	return gitops.Edit{Path: name, Entry: entry, Remove: entry == gitops.Entry{}}
}

// spoil returns edits after which the tests are valid in no language. Checks
// that still pass do not run them.
func spoil(tests []string) []gitops.Edit {
	return immutable.Map(tests, func(name string) gitops.Edit {
		return gitops.Edit{Path: name, Content: []byte("exit 1 )(\n")}
	})
}
