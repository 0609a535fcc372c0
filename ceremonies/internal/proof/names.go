package proof

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

// testFinder finds tests by the names that people give them, which follow no one runner's form.
type testFinder struct {
	tree  fs.FS
	tests []job.TestResult
	// files are the test files, with the story's first.
	files []string
	// runs says of a file whether the checks were seen to read it.
	runs map[string]bool
}

func (t *trial) newTestFinder(tests []job.TestResult) *testFinder {
	deleted := t.changed.where(file.Deleted).paths()
	old := immutable.Filter(t.oldTests, func(name string) bool { return !slices.Contains(deleted, name) })
	return &testFinder{tree: t.after, tests: tests, files: slices.Concat(t.changed.where(file.isCase).paths(), old), runs: map[string]bool{}}
}

// find returns the test of a name, or the tests of the function, group or file that it stands for.
func (f *testFinder) find(name string) []job.TestResult {
	name = cargoSuffix().ReplaceAllString(name, "")
	given, tests := wordsOf(name), f.tests
	file, rest := f.splitPath(name)
	if file != "" {
		tests = immutable.Filter(tests, func(test job.TestResult) bool {
			return test.File == "" || strings.Contains(name, path.Base(test.File))
		})
	}
	for _, matches := range []func(job.TestResult) bool{
		func(test job.TestResult) bool { return test.Title() == name || test.Name == name },
		func(test job.TestResult) bool { return f.spells(name, test, test.Name) },
		func(test job.TestResult) bool { return f.spells(name, test, functionOf(test)) },
		func(test job.TestResult) bool { return isGroupOf(given, test) },
	} {
		if found := immutable.Filter(tests, matches); len(found) > 0 {
			return found
		}
	}
	if file != "" && len(rest) == 0 {
		return f.declaredIn(file)
	}
	return nil
}

// cargoSuffix matches what Cargo prints behind a test's name.
var cargoSuffix = lazy.Regexp(`( \(line \d+\))?( - (should panic|compile( fail)?))?$`)

// spells reports whether a name holds a test's own, and otherwise only says where the test is.
func (f *testFinder) spells(name string, test job.TestResult, own string) bool {
	given, core := wordsOf(name), wordsOf(own)
	at := indexWords(given, core)
	if at < 0 || identifier().MatchString(own) && !slices.Contains(word().FindAllString(name, -1), own) {
		return false
	}
	place := wordsOf(test.Suite + " " + test.File + " " + own)
	rest := slices.Concat(given[:at], given[at+len(core):])
	rest = slices.DeleteFunc(rest, func(word string) bool { return slices.Contains(place, word) })
	if len(rest) == 0 || test.File != "" {
		return len(rest) == 0
	}
	// The runner does not say which file the test is in, but the name may.
	return slices.ContainsFunc(f.files, func(file string) bool {
		words := wordsOf(file)
		return !slices.ContainsFunc(rest, func(word string) bool { return !slices.Contains(words, word) }) &&
			bytes.Contains(read(f.tree, file), []byte(functionOf(test)))
	})
}

var groupEnd = lazy.Regexp(` > |::|$`)

// isGroupOf reports whether the words name the class or the describe block that a test is in.
func isGroupOf(given []string, test job.TestResult) bool {
	file := wordsOf(test.File)
	if at := indexWords(given, file); at >= 0 {
		given = slices.Concat(given[:at], given[at+len(file):])
	}
	// Each of the groups around the test ends at a separator, or with the suite's name.
	for _, end := range groupEnd().FindAllStringIndex(test.Suite, -1) {
		suite := wordsOf(test.Suite[:end[0]])
		if len(given) > 0 && len(given) <= len(suite) && slices.Equal(suite[len(suite)-len(given):], given) {
			return true
		}
	}
	return false
}

// splitPath returns the test file that a name has in it, and the words that are left.
func (f *testFinder) splitPath(name string) (file string, rest []string) {
	for _, part := range strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" :>(),›", r) }) {
		ends := func(known string) bool { return strings.HasSuffix("/"+known, "/"+strings.TrimPrefix(part, "./")) }
		if at := slices.IndexFunc(f.files, ends); at >= 0 {
			return f.files[at], wordsOf(strings.Replace(name, part, "", 1))
		}
	}
	return "", wordsOf(name)
}

// fileOf returns the test file that a name is, or whose text has it.
func (f *testFinder) fileOf(name string) string {
	file, rest := f.splitPath(name)
	candidates := f.files[:min(len(f.files), maxTestsRead)]
	if file != "" {
		candidates = []string{file}
	}
	for _, candidate := range candidates {
		words := wordsOf(string(read(f.tree, candidate)))
		// A group's name and the test's stand apart in the file.
		hasAll := !slices.ContainsFunc(rest, func(word string) bool { return !slices.Contains(words, word) })
		if hasAll && (file != "" || indexWords(words, rest[max(len(rest)-2, 0):]) >= 0) {
			return candidate
		}
	}
	return ""
}

// declaredIn returns the results of a file's tests.
func (f *testFinder) declaredIn(file string) []job.TestResult {
	holder := testFile{goPackage: goPackageOf(f.tree, file)}
	holder.Path = file
	declared := testsDeclaredIn(string(read(f.tree, file)))
	return immutable.Filter(f.tests, func(test job.TestResult) bool {
		return test.File == file || isNamedAfter(test, file) || holder.mayDeclare(test) && slices.Contains(declared, functionOf(test))
	})
}

// wordsOf splits a name at all that is no letter or digit, since runners and people join its parts in many ways.
func wordsOf(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// indexWords returns where the last run of those words begins, or -1.
func indexWords(words, run []string) int {
	for at := len(words) - len(run); at >= 0 && len(run) > 0; at-- {
		if slices.Equal(words[at:at+len(run)], run) {
			return at
		}
	}
	return -1
}
