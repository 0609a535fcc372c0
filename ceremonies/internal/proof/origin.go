package proof

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// origin says what a story did to a test.
type origin int

const (
	// notFound is for a test that none of the story's files is seen to declare.
	// It is an old one, or its name is computed.
	notFound origin = iota
	untouched
	edited
	brandNew
)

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
	for _, f := range t.changed.where(func(f file) bool { return f.test }) {
		own := testFile{file: f, goPackage: goPackageOf(t.after, f.Path)}
		declared := map[string]bool{}
		for _, test := range tests {
			if own.mayDeclare(test) {
				declared[test.Name], declared[functionOf(test)] = true, true
			}
		}
		isTest := func(name string) bool { return declared[name] }
		own.before, own.after = splitSource(string(read(t.before, f.Path)), isTest), splitSource(string(read(t.after, f.Path)), isTest)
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
		return !holdsTests && (!caseName.MatchString(f.Path) || f.goPackage != "")
	}
	return !holdsTests || f.before.rest != f.after.rest
}

func (o origins) of(test job.TestResult) origin {
	var before, after string
	for _, f := range o.files {
		switch {
		case isNamedAfter(test, f.Path) && f.Added():
			return o.newUnlessAmbiguous(test)
		case isNamedAfter(test, f.Path), test.Name == "" && f.goPackage != "" && f.mayDeclare(test):
			return edited
		case f.mayDeclare(test):
			before += f.before.tests[test.Name] + f.before.tests[functionOf(test)]
			after += f.after.tests[test.Name] + f.after.tests[functionOf(test)]
		}
	}
	switch {
	case after == "" && slices.ContainsFunc(o.oldFiles, func(name string) bool { return isNamedAfter(test, name) }):
		return untouched
	case after == "":
		return notFound
	case before == "":
		return o.newUnlessAmbiguous(test)
	case before == after:
		return untouched
	default:
		return edited
	}
}

// newUnlessAmbiguous does not take a test for a new one if the story's files may mean another of its name.
func (o origins) newUnlessAmbiguous(test job.TestResult) origin {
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

// mayDeclare goes by a test's suite, in the languages where that says where the test is.
func (f testFile) mayDeclare(test job.TestResult) bool {
	switch {
	case test.Suite == "":
		return true
	case f.goPackage != "":
		return strings.HasSuffix("/"+f.goPackage, "/"+test.Suite)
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
	if !identifier.MatchString(name) || strings.Contains(test.Name, "/") && test.Suite == "" {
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
	identifier = regexp.MustCompile(`^\w+$`)
	goModule   = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
)

// goPackageOf returns "" for anything but a Go file in a module.
func goPackageOf(tree fs.FS, name string) string {
	if path.Ext(name) != ".go" {
		return ""
	}
	for dir, below := path.Dir(name), ""; ; dir, below = path.Dir(dir), path.Join(path.Base(dir), below) {
		if match := goModule.FindSubmatch(read(tree, path.Join(dir, "go.mod"))); match != nil {
			return path.Join(string(match[1]), below)
		}
		if dir == "." {
			return ""
		}
	}
}

// source is a test file, split into the tests that it declares and the rest.
type source struct {
	// tests has the lines of each, by the name of its function or the name in quotes.
	tests map[string]string
	// rest is what its tests may share, such as a table or a helper. It leaves
	// out what only frames them, such as imports and comments.
	rest string
}

var (
	declaredFunction = regexp.MustCompile(`\b(?:func|def|fn|fun|function|sub|void|Task)\s+(?:\([^)]*\)\s*)?(\w+)|^\s*(\w+)\s*\(\)|^TEST\w*\(\w+,\s*(\w+)\)`)
	quotedText       = regexp.MustCompile("\"([^\"]*)\"|'([^']*)'|`([^`]*)`")
	blockEnd         = regexp.MustCompile(`^([)\]}]|\{$|(end|fi|done)\b)`)
	annotation       = regexp.MustCompile(`^(@|#\[)`)
	framing          = regexp.MustCompile(`^([\s()\[\]{};]*$|#( |!|$)|//|/\*|\*( |/|$)|(package|import|from|use|using|require|class) |describe[ (]|end$|` +
		`(const|let|var) [^=]*= *require\([^()]*\);?$|(\w+ )?"[\w./-]+"$)`)
)

// splitSource goes by indentation, which tests follow in every language. What
// it fails to put in a test stays in the rest.
func splitSource(text string, isTest func(name string) bool) source {
	lines := strings.Split(text, "\n")
	split := source{tests: map[string]string{}}
	inTest := make([]bool, len(lines))
	for at, line := range lines {
		for _, name := range namesIn(line) {
			if !isTest(name) {
				continue
			}
			from, to := blockStart(lines, at), blockStop(lines, at)
			split.tests[name] += strings.Join(lines[from:to], "\n") + "\n"
			for i := from; i < to; i++ {
				inTest[i] = true
			}
		}
	}
	var rest strings.Builder
	for i, line := range lines {
		if line = strings.TrimSpace(line); !inTest[i] && !framing.MatchString(line) {
			rest.WriteString(line + "\n")
		}
	}
	split.rest = rest.String()
	return split
}

// namesIn returns the names under which a line may declare a test.
func namesIn(line string) []string {
	var names []string
	for _, pattern := range []*regexp.Regexp{declaredFunction, quotedText} {
		for _, match := range pattern.FindAllStringSubmatch(line, -1) {
			if name := strings.Join(match[1:], ""); name != "" {
				names = append(names, name)
			}
		}
	}
	return distinct(names)
}

// blockStart takes in the annotations above a declaration, which may hold its table.
func blockStart(lines []string, at int) int {
	start, depth := at, indentation(lines[at])
	for i := at - 1; i >= 0; i-- {
		switch text := strings.TrimSpace(lines[i]); {
		case text == "":
			return start
		case indentation(lines[i]) == depth && annotation.MatchString(text):
			start = i
		case indentation(lines[i]) <= depth && text[0] != ')' && text[0] != ']':
			return start
		}
	}
	return start
}

// blockStop returns the index after the last line of a declaration.
func blockStop(lines []string, at int) int {
	stop, depth := at+1, indentation(lines[at])
	for i := stop; i < len(lines); i++ {
		switch text := strings.TrimSpace(lines[i]); {
		case text == "":
		case indentation(lines[i]) > depth, indentation(lines[i]) == depth && blockEnd.MatchString(text):
			stop = i + 1
		default:
			return stop
		}
	}
	return stop
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
