package proof

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
)

// Locator returns a function that finds a test in the story's commit, by its title in a
// proof. It goes by the story's Results, and runs no check. The line is 0 where only the
// file is known, and the path is empty where not even that is.
func (p Prover) Locator(ctx context.Context, story Story) (func(title string) (path string, line int), error) {
	t, err := p.newTrial(ctx, story)
	if err != nil {
		return nil, err
	}
	return t.locate, nil
}

func (t *trial) locate(title string) (path string, line int) {
	if info, err := fs.Lstat(t.after, title); err == nil && !info.IsDir() {
		return title, 0
	}
	test := job.TestResult{Name: title}
	if at := slices.IndexFunc(t.Results, func(r job.TestResult) bool { return r.Title() == title }); at >= 0 {
		test = t.Results[at]
	}
	if test.File != "" {
		return test.File, declarationLine(read(t.after, test.File), test)
	}
	for _, name := range slices.Concat(t.changed.where(file.isCase).paths(), t.oldTests[:min(len(t.oldTests), maxTestsRead)]) {
		if isNamedAfter(test, name) {
			return name, 0
		}
		candidate := testFile{goPackage: goPackageOf(t.after, name)}
		candidate.Path = name
		if candidate.mayDeclare(test) {
			if line := declarationLine(read(t.after, name), test); line > 0 {
				return name, line
			}
		}
	}
	return "", 0
}

// declarationLine finds the line with the most of a test's name. Runners put the names of
// groups in front of it, and those of subtests and parameters behind.
func declarationLine(source []byte, test job.TestResult) (found int) {
	function, longest := functionOf(test), 0
	for at, line := range strings.Split(string(source), "\n") {
		for _, name := range namesIn(line) {
			matches := name == test.Name || name == function || strings.HasSuffix(test.Name, " "+name)
			if matches && len(name) > longest {
				found, longest = at+1, len(name)
			}
		}
	}
	return found
}
