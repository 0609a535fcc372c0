package proof

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

// origin says what a story did to a test.
type origin int

const (
	// notFound is for a test that none of the story's files is seen to declare.
	// It is an old one, or its name is computed.
	notFound origin = iota
	untouched
	// computed is for such a test in a file that the story changed.
	computed
	edited
	brandNew
)

// isOwn reports whether the story added or changed the test.
func (o origin) isOwn() bool { return o == edited || o == brandNew }

// origins tells the story's tests from the others.
type origins struct {
	files []testFile
	// oldFiles are the base's test files, and byName the results of the story's tree.
	oldFiles []string
	byName   map[string][]job.TestResult
	// shared means that the story changed something that old tests may read: a
	// fixture, a table, a helper or a script.
	shared bool
}

// testFile is a test file that the story changed.
type testFile struct {
	file
	before, after source
	// goPackage is the import path of a Go file's package.
	goPackage string
	// onlyTests means that the story changed nothing in it but tests.
	onlyTests bool
}

// findOrigins looks in the story's files for the tests of its own tree, and for others that failed.
func (t *trial) findOrigins(onStory, others []job.TestResult) origins {
	o := origins{oldFiles: t.oldTests, byName: map[string][]job.TestResult{}, shared: slices.ContainsFunc(t.changed, file.isScript)}
	for _, test := range onStory {
		o.byName[test.Name] = append(o.byName[test.Name], test)
	}
	tests := slices.Concat(onStory, others)
	for _, f := range t.changed.where(file.isTest) {
		own := testFile{file: f, goPackage: goPackageOf(t.after, f.Path)}
		declared := map[string]bool{}
		for _, test := range tests {
			if own.mayDeclare(test) {
				for _, name := range declaredNames(test) {
					declared[name] = true
				}
			}
		}
		isTest := func(name string) bool { return declared[name] }
		own.before, own.after = splitSource(f.testsIn(t.before), isTest), splitSource(f.testsIn(t.after), isTest)
		isOneTest := slices.ContainsFunc(tests, func(test job.TestResult) bool { return test.Name != "" && isNamedAfter(test, f.Path) })
		own.onlyTests = isOneTest || len(own.after.tests) > 0 && !own.changesSharedPart()
		o.files = append(o.files, own)
		o.shared = o.shared || !isOneTest && own.changesSharedPart()
	}
	return o
}

// onlyTests returns those of the edits that change nothing but tests.
func (o origins) onlyTests(edits []gitops.Edit) []gitops.Edit {
	return immutable.Filter(edits, func(edit gitops.Edit) bool {
		return slices.ContainsFunc(o.files, func(f testFile) bool { return f.Path == edit.Path && f.onlyTests })
	})
}

func (f testFile) changesSharedPart() bool {
	holdsTests := len(f.before.tests)+len(f.after.tests) > 0
	if f.Added() || f.Deleted() {
		// Only in Go does a file that is named like a test serve its neighbours without an import.
		return !holdsTests && (!caseName().MatchString(f.Path) || f.goPackage != "")
	}
	return !holdsTests || f.before.rest != f.after.rest
}

func (o origins) of(test job.TestResult) origin {
	var holders []testFile
	for _, f := range o.files {
		isWhole := isNamedAfter(test, f.Path) || test.Name == "" && test.File == f.Path
		switch {
		case isWhole && f.Added():
			return o.newUnlessAmbiguous(test)
		case isWhole, test.Name == "" && (f.goPackage != "" || path.Ext(f.Path) == ".rs") && f.mayDeclare(test):
			return edited
		case f.mayDeclare(test):
			holders = append(holders, f)
		}
	}
	for _, name := range declaredNames(test) {
		switch before, after := declarationsOf(test, name, holders); {
		case after == "":
		case before == "":
			return o.newUnlessAmbiguous(test)
		case before != after:
			return edited
		case name == functionOf(test):
			return untouched
		}
	}
	isFile := func(name string) bool { return isNamedAfter(test, name) }
	switch home := slices.IndexFunc(holders, func(f testFile) bool { return f.Path == test.File }); {
	case home >= 0 && holders[home].Added():
		return brandNew
	case home >= 0:
		return computed
	case test.File != "", isGoTest(test), slices.ContainsFunc(o.oldFiles, isFile):
		return untouched
	default:
		return notFound
	}
}

// declarationsOf returns the text of the tests of a name, before the story and after
// it. Where several have that name, it keeps to those in the test's own groups.
func declarationsOf(test job.TestResult, name string, files []testFile) (before, after string) {
	var old, now []declaration
	for _, f := range files {
		old, now = append(old, f.before.tests[name]...), append(now, f.after.tests[name]...)
	}
	isIn := func(d declaration) bool { return d.isIn(test) }
	if len(now) > 1 && slices.ContainsFunc(now, isIn) {
		old, now = immutable.Filter(old, isIn), immutable.Filter(now, isIn)
	}
	return joinTexts(old), joinTexts(now)
}

// declaredNames returns the names under which a file may declare a test, the most precise first.
func declaredNames(test job.TestResult) []string {
	names := []string{test.Name}
	if at := strings.LastIndex(test.Name, "/"); at >= 0 && isGoTest(test) {
		names = append(names, test.Name[at+1:], strings.ReplaceAll(test.Name[at+1:], "_", " "))
	}
	return slices.Compact(append(names, functionOf(test)))
}

func isGoTest(test job.TestResult) bool { return test.Runner == job.GoTest }

// newUnlessAmbiguous does not take a test for a new one if the story's files may mean another of its name.
func (o origins) newUnlessAmbiguous(test job.TestResult) origin {
	if test.File != "" {
		return brandNew
	}
	namesakes := 0
	for _, other := range o.byName[test.Name] {
		if slices.ContainsFunc(o.files, func(f testFile) bool { return f.mayDeclare(test) && f.mayDeclare(other) }) {
			namesakes++
		}
	}
	if namesakes > 1 {
		return edited
	}
	return brandNew
}

// mayDeclare goes by a test's file, or by its suite in the languages where that says where the test is.
func (f testFile) mayDeclare(test job.TestResult) bool {
	switch {
	case f.goPackage != "" && test.Suite != "":
		return strings.HasSuffix("/"+f.goPackage, "/"+test.Suite)
	case test.File != "":
		// The test may have moved from a file that is gone.
		return test.File == f.Path || f.Deleted()
	case test.Suite == "":
		return true
	case path.Ext(f.Path) == ".py":
		return slices.Contains(strings.FieldsFunc(test.Suite, isSeparator), strings.TrimSuffix(path.Base(f.Path), ".py"))
	default:
		return true
	}
}

func isSeparator(r rune) bool { return strings.ContainsRune("./:", r) }

// functionOf returns a test's name without the class, the subtest and the parameters that runners add.
func functionOf(test job.TestResult) string {
	name := test.Name
	if end := strings.IndexAny(name, "/[("); end >= 0 {
		name = name[:end]
	}
	name = strings.TrimSpace(name[strings.LastIndexAny(name, ".:")+1:])
	// What is left of a path or a sentence is not a function.
	if !identifier().MatchString(name) || strings.Contains(test.Name, "/") && test.Suite == "" {
		return test.Name
	}
	return name
}

// isNamedAfter reports whether a result is that of a whole file, by its path, the end of that, or its module.
func isNamedAfter(test job.TestResult, file string) bool {
	name := strings.TrimPrefix(test.Name, "./")
	if name == "" {
		name = test.Suite
	}
	if name == "" || !strings.Contains(file, name[strings.LastIndexAny(name, "./")+1:]) {
		return false
	}
	stem := strings.TrimSuffix(file, path.Ext(file))
	isModule := test.Suite == "" && strings.HasSuffix("/"+stem, "/"+strings.ReplaceAll(name, ".", "/"))
	return isModule || strings.HasSuffix("/"+file, "/"+name) || strings.HasSuffix(name, "/"+file)
}

var (
	identifier = lazy.Regexp(`^\w+$`)
	goModule   = lazy.Regexp(`(?m)^module\s+"?([^\s"]+)`)
)

// goPackageOf returns "" for anything but a Go file in a module.
func goPackageOf(tree fs.FS, name string) string {
	if path.Ext(name) != ".go" {
		return ""
	}
	for dir, below := path.Dir(name), ""; ; dir, below = path.Dir(dir), path.Join(path.Base(dir), below) {
		if match := goModule().FindSubmatch(read(tree, path.Join(dir, "go.mod"))); match != nil {
			return path.Join(string(match[1]), below)
		}
		if dir == "." {
			return ""
		}
	}
}

// textOf returns the whole function of a test in one of the story's files, or "".
func (o origins) textOf(test job.TestResult) string {
	holders := immutable.Filter(o.files, func(f testFile) bool { return f.mayDeclare(test) })
	_, text := declarationsOf(test, functionOf(test), holders)
	return strings.Replace(text, functionOf(test), "", 1)
}

var (
	word = lazy.Regexp(`[\w$]+`)
	// assertion matches whatever may check a result, and a call of a helper that may.
	assertion = lazy.Regexp(`(?i)assert|expect|should|must|require\.|raise|throw|reject|fail|fatal|error|panic|check|verify|equal|match|` +
		`\([tb][,)]|\bt\.(is|not|ok|true|false|like|same|snapshot|run)|\bself\.\w+\(|// Output:`)
)

// assertsNothing reports whether a test's text is found, and has no sign of an assertion.
func (o origins) assertsNothing(test job.TestResult) bool {
	text := o.textOf(test)
	return text != "" && !assertion().MatchString(text)
}
