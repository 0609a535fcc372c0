package proof

import (
	"bytes"
	"context"
	"math"
	"path"
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

var (
	// testsBegin matches the first test in a Rust or Zig file. By convention
	// no product code follows it.
	testsBegin = regexp.MustCompile(`(?m)^\s*(#\[cfg\(test\)\]\s*(pub )?mod \w+\s*\{|#\[(\w+::)?test\b)|^test ["{]`)
	// testElsewhere matches a line that brings in tests from a file or a comment.
	testElsewhere = regexp.MustCompile("^\\s*(#\\[cfg\\(test\\)\\]|//[/!] ```)")
)

func (f file) mayHoldTests() bool {
	return f.isCode() && (path.Ext(f.Path) == ".rs" || path.Ext(f.Path) == ".zig")
}

// testsLine returns the line at which the tests inside a source file begin.
func testsLine(f file, content []byte) int {
	at := testsBegin.FindIndex(content)
	if !f.mayHoldTests() || at == nil {
		return math.MaxInt
	}
	return 1 + bytes.Count(content[:at[0]], []byte("\n"))
}

// runInSourceTests returns the source files in which the story wrote tests,
// unless the tests pass with those files made invalid.
func (t *trial) runInSourceTests(ctx context.Context) ([]string, error) {
	sources, err := t.sourcesWhere(ctx, func(f file, hunks []gitops.Hunk) bool {
		first := testsLine(f, read(t.after, f.Path))
		return slices.ContainsFunc(hunks, func(h gitops.Hunk) bool {
			return len(h.New) > 0 && h.NewStart+len(h.New) > first || slices.ContainsFunc(h.New, testElsewhere.MatchString)
		})
	})
	if err != nil || len(sources) == 0 {
		return nil, err
	}
	e := t.experiment("fail-first", t.Commit, corrupt(sources))
	corrupted, err := t.runTests(ctx, e)
	if err == nil && !corrupted.passed() && corrupted.strength != pipeline.ProofCompile {
		e.Alone = true
		corrupted, err = t.runTests(ctx, e)
	}
	if err != nil || corrupted.passed() {
		return nil, err
	}
	return sources, nil
}

// noteInSourceEdits tells the reviewers of tests that no guard could restore.
func (t *trial) noteInSourceEdits(ctx context.Context) error {
	edited, err := t.sourcesWhere(ctx, func(f file, hunks []gitops.Hunk) bool {
		first := testsLine(f, read(t.before, f.Path))
		return slices.ContainsFunc(hunks, func(h gitops.Hunk) bool {
			return h.OldStart+len(h.Old) > first && (len(h.Old) > 0 || slices.ContainsFunc(h.New, ignored.MatchString))
		})
	})
	if len(edited) > 0 {
		t.note("Existing tests inside source files were changed, and no guard covers them: %s.", inline(edited))
	}
	return err
}

var ignored = regexp.MustCompile(`#\[(ignore|should_panic)|SkipZigTest`)

func (t *trial) sourcesWhere(ctx context.Context, keep func(file, []gitops.Hunk) bool) ([]string, error) {
	sources := t.changed.where(file.mayHoldTests)
	hunks, err := t.hunks(ctx, sources)
	return sources.where(func(f file) bool { return keep(f, hunks[f.Path]) }).paths(), err
}
