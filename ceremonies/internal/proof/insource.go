package proof

import (
	"bytes"
	"context"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

var (
	// testsBegin matches the first test in a Rust or Zig file. By convention
	// no product code follows it.
	testsBegin = lazy.Regexp(`(?m)^\s*(#\[cfg\(test\)\]\s*(pub )?mod \w+\s*\{|#\[(\w+::)?test\b)|^test ["{]`)
	// testElsewhere matches a line that brings in tests from a file or a comment.
	testElsewhere = lazy.Regexp("^\\s*(#\\[cfg\\(test\\)\\]|//[/!] ```)")

	// rustTestItem matches the attributes of a top-level item that only tests compile.
	rustTestItem = lazy.Regexp(`(?m)^(#\[.*\n)*#\[(cfg\((all\()?test\b|(\w+::)?test\b)`)
	// rustToken matches what may hide a bracket, and then the brackets and the semicolon.
	rustToken = lazy.Regexp(`//.*|/\*(?s:.*?)\*/|\bb?r###"(?s:.*?)"###|\bb?r##"(?s:.*?)"##|\bb?r#"(?s:.*?)"#|\bb?r"[^"]*"|` +
		`"(?s:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'|[{}\[\]();]`)
)

// splitRust separates a Rust file's code from the top-level items that are tests.
func splitRust(source []byte) (code, tests []byte) {
	for {
		at := rustTestItem().FindIndex(source)
		if at == nil {
			return append(code, source...), tests
		}
		end := at[0] + rustItemLength(source[at[0]:])
		code, tests = append(code, source[:at[0]]...), append(tests, source[at[0]:end]...)
		source = source[end:]
	}
}

func joinRust(name string, code, tests []byte) gitops.Edit {
	return gitops.Edit{Path: name, Content: slices.Concat(code, []byte("\n"), tests)}
}

// rustItemLength measures the item at the start, with the rest of its last line.
func rustItemLength(source []byte) int {
	depth := 0
	for _, at := range rustToken().FindAllIndex(source, -1) {
		token := string(source[at[0]:at[1]])
		switch token {
		case "{", "[", "(":
			depth++
		case "}", "]", ")":
			depth--
		}
		if depth <= 0 && (token == "}" || token == ";") {
			rest, _, _ := bytes.Cut(source[at[1]:], []byte("\n"))
			return min(at[1]+len(rest)+1, len(source))
		}
	}
	return len(source)
}

// splitInSourceTests lists the changed tests of each Rust file as a file of their
// own, so that they go to the base and are guarded like any others.
func (t *trial) splitInSourceTests() {
	var changed files
	for _, f := range t.changed {
		if !f.isCode() || path.Ext(f.Path) != ".rs" || f.Deleted() {
			changed = append(changed, f)
			continue
		}
		oldCode, oldTests := splitRust(read(t.before, f.Path))
		newCode, newTests := splitRust(read(t.after, f.Path))
		if bytes.Equal(oldTests, newTests) || !bytes.Equal(bytes.TrimSpace(oldCode), bytes.TrimSpace(newCode)) {
			changed = append(changed, f)
		}
		if bytes.Equal(oldTests, newTests) {
			continue
		}
		tests := file{Change: f.Change, test: true, inSource: true, declared: t.declares(f)}
		tests.apply, tests.revert = joinRust(f.Path, oldCode, newTests), joinRust(f.Path, newCode, oldTests)
		tests.remove, tests.blank = joinRust(f.Path, newCode, nil), joinRust(f.Path, newCode, nil)
		if f.Added() {
			tests.apply = f.remove // nothing on the base would compile it
		}
		changed = append(changed, tests)
	}
	t.changed = changed
}

// inSourceHunks returns the changes to a source file from its first test on.
func (t *trial) inSourceHunks(f file) []gitops.Hunk {
	first := testsLine(f.Path, read(t.after, f.Path))
	return immutable.Filter(t.hunks[f.Path], func(h gitops.Hunk) bool { return h.NewStart+len(h.New) > first })
}

// testsLine returns the line at which the tests inside a source file begin.
func testsLine(name string, content []byte) int {
	at := testsBegin().FindIndex(content)
	if at == nil || path.Ext(name) != ".rs" && path.Ext(name) != ".zig" {
		return math.MaxInt
	}
	return 1 + bytes.Count(content[:at[0]], []byte("\n"))
}

// untriedInSource returns the source files with tests of the story's that pass, and
// that cannot go to the base: those in comments, in a nested module, or in Zig.
func (t *trial) untriedInSource(ctx context.Context) ([]string, error) {
	sources := t.changed.where(func(f file) bool {
		inComment := func(h gitops.Hunk) bool { return slices.ContainsFunc(h.New, testElsewhere().MatchString) }
		return f.isCode() && (len(t.inSourceHunks(f)) > 0 || path.Ext(f.Path) == ".rs" && slices.ContainsFunc(t.hunks[f.Path], inComment))
	})
	if len(sources) == 0 {
		return nil, nil
	}
	with, err := t.runOnStory(ctx)
	if err != nil {
		return nil, err
	}
	if len(with.Tests) > 0 {
		return sources.where(func(f file) bool { return t.hasUntriedTest(f, with.Tests) }).paths(), nil
	}
	if read, err := t.checksRead(ctx, sources.paths()); err != nil || !read {
		return nil, err
	}
	return sources.paths(), nil
}

// hasUntriedTest reports whether a source file gains a test that passes, and that was not run without the code.
func (t *trial) hasUntriedTest(f file, with []job.TestResult) bool {
	var added []string
	for _, h := range t.hunks[f.Path] {
		added = append(added, h.New...)
	}
	gainsExample := slices.ContainsFunc(added, func(line string) bool { return strings.Contains(line, "```") })
	return slices.ContainsFunc(with, func(test job.TestResult) bool {
		_, tried := t.withoutCode[test.Title()]
		declares := func(line string) bool { return slices.Contains(namesIn(line), functionOf(test)) }
		isExample := gainsExample && strings.Contains(test.Title(), path.Base(f.Path))
		return test.Status == job.TestPassed && (isExample || !tried && slices.ContainsFunc(added, declares))
	})
}

// editsUnguardedTests reports whether the story alters tests inside a source file that could not be split.
func (t *trial) editsUnguardedTests(f file) bool {
	isSplit := slices.ContainsFunc(t.changed, func(other file) bool { return other.inSource && other.Path == f.Path })
	if !f.isCode() || isSplit || path.Ext(f.Path) == ".rs" && rustTestItem().Match(read(t.before, f.Path)) {
		return false
	}
	first := testsLine(f.Path, read(t.before, f.Path))
	return slices.ContainsFunc(t.hunks[f.Path], func(h gitops.Hunk) bool {
		return h.OldStart+len(h.Old) > first && (len(h.Old) > 0 || slices.ContainsFunc(h.New, switchesTestOff().MatchString))
	})
}
