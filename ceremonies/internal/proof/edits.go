package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/text"
)

var (
	importLine = lazy.Regexp(`^(import\b|from \S+ import |use |(const|let|var) [^=]*= *require\(|[\w$]+,?$|[\w.]* ?"[\w./-]+"$|[})]( from .*|;)?$)`)
	// switchesFileOff matches a line that keeps tests from running wherever it stands.
	switchesFileOff = lazy.Regexp(`\.only\b|^\s*(fit|fdescribe)\(|^(pytestmark|__test__|collect_ignore)|^//(go:build| \+build)|^#!\[cfg|^func (TestMain|init)\(|^exit\b`)
	// switchesTestOff matches a line that does so if it is put in or above a test.
	switchesTestOff = lazy.Regexp(`(?i)skip|xfail|expectedFailure|#\[(ignore|should_panic|cfg)|@(Disabled|Ignore)|^\s*(return|exit)( 0)?;?\s*$|` +
		`\{ return;? \}|\bif \(?(false|0)\b|^\s*(/\*|"")\s*$`)
	// wrapsLines matches a line that could keep those below it from running or from failing.
	wrapsLines   = lazy.Regexp(`^\s*(try|if|with)\b`)
	plainComment = lazy.Regexp(`^(// |//$|/\*|\*( |/|$)|# |#$)`)
)

// onlyAddsTests reports whether a test file keeps all that it had: the story adds
// tests, cases or imports, and nothing that could switch an old test off.
func (t *trial) onlyAddsTests(f file) bool {
	hunks := t.hunks[f.Path]
	if f.inSource {
		hunks = t.inSourceHunks(f)
	}
	alters := func(h gitops.Hunk) bool { return removesLines(h) || switchesOff(h.New) }
	redefines := path.Ext(f.Path) != ".go" && redefinitions(f.testsIn(t.after)) > redefinitions(f.testsIn(t.before))
	return len(hunks) > 0 && !f.Deleted() && !redefines && !slices.ContainsFunc(hunks, alters)
}

// removesLines overlooks imports, comments, and a line that only gains a comma or moves sideways.
func removesLines(h gitops.Hunk) bool {
	if len(h.Old) > 0 && slices.ContainsFunc(h.New, wrapsLines().MatchString) {
		return true
	}
	bare := func(line string) string { return strings.TrimSuffix(text.OneLine(line), ",") }
	kept := immutable.Map(h.New, bare)
	return slices.ContainsFunc(immutable.Map(h.Old, bare), func(line string) bool {
		changesImport := importLine().MatchString(line) && slices.ContainsFunc(kept, importLine().MatchString)
		return line != "" && !slices.Contains(kept, line) && !plainComment().MatchString(line) && !changesImport
	})
}

// switchesOff looks at the lines above the first new test, as only those can belong to an old one.
func switchesOff(added []string) bool {
	if slices.ContainsFunc(added, switchesFileOff().MatchString) {
		return true
	}
	if first := slices.IndexFunc(added, startsDeclaration().MatchString); first >= 0 {
		added = added[:blockStart(added, first)]
	}
	return slices.ContainsFunc(added, func(line string) bool {
		return switchesTestOff().MatchString(quotedText().ReplaceAllString(line, `"`))
	})
}

var (
	startsDeclaration = lazy.Regexp(`^\s*(async )?(func|def|fn|function|class|describe|context|it|test)\b`)
	definition        = lazy.Regexp(`^\s*(?:async )?(?:def|function|class) +(\w+)|^(\w+) *\(\) *\{`)
)

// redefinitions counts the functions and classes that replace an earlier one of their name in the same block.
func redefinitions(source string) (count int) {
	type block struct{ indentation, line int }
	type name struct {
		in   block
		text string
	}
	open, defined := []block{{indentation: -1}}, map[name]bool{}
	for at, line := range strings.Split(source, "\n") {
		if text := strings.TrimSpace(line); text == "" || text[0] == ')' || text[0] == '#' {
			continue
		}
		for open[len(open)-1].indentation >= indentation(line) {
			open = open[:len(open)-1]
		}
		if match := definition().FindStringSubmatch(line); match != nil {
			key := name{open[len(open)-1], match[1] + match[2]}
			if defined[key] {
				count++
			}
			defined[key] = true
		}
		open = append(open, block{indentation(line), at})
	}
	return count
}

// changesBehaviour reports whether a file is code, in which more than comments changes.
func (t *trial) changesBehaviour(f file) bool {
	if !f.isCode() || upkeep().MatchString(f.Path) {
		return false
	}
	isCode := func(line string) bool {
		line = strings.TrimSpace(line)
		return line != "" && !plainComment().MatchString(line)
	}
	hunks := t.hunks[f.Path]
	return len(hunks) == 0 || slices.ContainsFunc(hunks, func(h gitops.Hunk) bool {
		return slices.ContainsFunc(h.Old, isCode) || slices.ContainsFunc(h.New, isCode)
	})
}
