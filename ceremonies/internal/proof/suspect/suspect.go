// Package suspect points out code that may be written to pass its tests and
// not to work. Its entry point is [Find]. It does no I/O.
package suspect

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// File is a file as the story leaves it.
type File struct {
	Path string
	New  []byte
	// Hunks are the story's changes to it. Those of tests are not read.
	Hunks []gitops.Hunk
}

// maxPerFile is enough to send a reviewer to the file.
const maxPerFile = 3

// Find returns the lines added to the code that detect a test runner, or that
// answer an input of the tests with the very value that the tests expect.
func Find(code, tests []File) []pipeline.Suspicion {
	examples := examplesIn(tests)
	var all []pipeline.Suspicion
	for _, f := range code {
		source := changed{lex.Scan(f.Path, f.New), f.Hunks}
		found := slices.Concat(source.runnerChecks(), source.specialCases(examples), source.lookupTables(examples))
		slices.SortStableFunc(found, func(a, b pipeline.Suspicion) int { return cmp.Compare(a.Line, b.Line) })
		found = slices.CompactFunc(found, func(a, b pipeline.Suspicion) bool { return a.Line == b.Line })
		all = append(all, found[:min(len(found), maxPerFile)]...)
	}
	return all
}

// changed is a file of the story's code.
type changed struct {
	*lex.Source
	hunks []gitops.Hunk
}

// added reports whether a token is on a line that the story wrote.
func (c changed) added(i int) bool {
	line := c.At(i).Line
	return slices.ContainsFunc(c.hunks, func(h gitops.Hunk) bool { return h.NewStart <= line && line < h.NewStart+len(h.New) })
}

func (c changed) suspicion(i int, text string) pipeline.Suspicion {
	return pipeline.Suspicion{Path: c.Path, Line: c.At(i).Line, Text: text}
}
