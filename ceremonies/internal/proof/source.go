package proof

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

// source is a test file, split into the tests that it declares and the rest.
type source struct {
	// tests are by the name of the function, or the name in quotes.
	tests map[string][]declaration
	// rest is what its tests may share, such as a table or a helper. It leaves
	// out what only frames them, such as imports and comments.
	rest string
}

// declaration is a test in a file.
type declaration struct {
	text string
	// groups are the names of the classes and describe blocks around it.
	groups []string
}

// isIn reports whether a result names all of the declaration's groups.
func (d declaration) isIn(test job.TestResult) bool {
	return !slices.ContainsFunc(d.groups, func(group string) bool { return !strings.Contains(test.Title(), group) })
}

func joinTexts(declarations []declaration) string {
	return strings.Join(immutable.Map(declarations, func(d declaration) string { return d.text }), "")
}

var (
	groupHeader = lazy.Regexp(`^\s*(?:class (\w+)|(?:describe|context|suite)(?:\.\w+)?[ (]\s*['"` + "`" + `]([^'"$%\\` + "`" + `]+))`)
	// testHeader matches the usual ways to declare a test with a fixed name.
	testHeader = lazy.Regexp(`(?m)^func (Test[A-Z_]\w*)\(\w* ?\*testing\.T\)|^(?:    )?(?:async )?def (test\w*)\(|` +
		`^\s*(?:it|test)\(\s*(?:'([^'\\\n]+)'|"([^"\\\n]+)")\s*,|#\[test\]\s*fn (\w+)`)
	unescape = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, "\\`", "`")

	declaredFunction = lazy.Regexp(`\b(?:func|def|fn|fun|function|sub|void|Task)\s+(?:\([^)]*\)\s*)?(\w+)|^\s*(\w+)\s*\(\)|^TEST\w*\(\w+,\s*(\w+)\)`)
	quotedText       = lazy.Regexp(`"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|` + "`((?:\\\\.|[^`\\\\])*)`")
	blockEnd         = lazy.Regexp(`^([)\]}]|\{$|(end|fi|done)\b)`)
	annotation       = lazy.Regexp(`^(@|#\[)`)
	framing          = lazy.Regexp(`^([\s()\[\]{};]*$|#( |!|$)|//|/\*|\*( |/|$)|(package|import|from|use|using|require|class) |describe[ (]|end$|` +
		`(const|let|var) [^=]*= *require\([^()]*\);?$|(\w+ )?"[\w./-]+"$)`)
)

// splitSource goes by indentation, which tests follow in every language. What
// it fails to put in a test stays in the rest.
func splitSource(text string, isTest func(name string) bool) source {
	lines := strings.Split(text, "\n")
	split := source{tests: map[string][]declaration{}}
	inTest := make([]bool, len(lines))
	for at, line := range lines {
		for _, name := range namesIn(line) {
			if !isTest(name) {
				continue
			}
			from, to := blockStart(lines, at), blockStop(lines, at)
			split.tests[name] = append(split.tests[name], declaration{strings.Join(lines[from:to], "\n") + "\n", groupsAround(lines, at)})
			for i := from; i < to; i++ {
				inTest[i] = true
			}
		}
	}
	var rest strings.Builder
	for i, line := range lines {
		if line = strings.TrimSpace(line); !inTest[i] && !framing().MatchString(line) {
			rest.WriteString(line + "\n")
		}
	}
	split.rest = rest.String()
	return split
}

// namesIn returns the names under which a line may declare a test.
func namesIn(line string) []string {
	var names []string
	for _, pattern := range []*regexp.Regexp{declaredFunction(), quotedText()} {
		for _, match := range pattern.FindAllStringSubmatch(line, -1) {
			if name := strings.Join(match[1:], ""); name != "" {
				names = append(names, unescape.Replace(name))
			}
		}
	}
	return immutable.Distinct(names)
}

func groupsAround(lines []string, at int) (groups []string) {
	depth := indentation(lines[at])
	for i := at - 1; i >= 0 && depth > 0; i-- {
		if indentation(lines[i]) >= depth || strings.TrimSpace(lines[i]) == "" {
			continue
		}
		depth = indentation(lines[i])
		if match := groupHeader().FindStringSubmatch(lines[i]); match != nil {
			groups = append(groups, strings.TrimSpace(match[1]+match[2]))
		}
	}
	return groups
}

// testsDeclaredIn returns the names of the tests that a text declares in one of the usual ways.
func testsDeclaredIn(text string) []string {
	return immutable.Map(testHeader().FindAllStringSubmatch(text, -1), func(match []string) string { return strings.Join(match[1:], "") })
}

// blockStart takes in the annotations above a declaration, which may hold its table.
func blockStart(lines []string, at int) int {
	start, depth := at, indentation(lines[at])
	for i := at - 1; i >= 0; i-- {
		switch text := strings.TrimSpace(lines[i]); {
		case text == "":
			return start
		case indentation(lines[i]) == depth && annotation().MatchString(text):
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
		case indentation(lines[i]) > depth, indentation(lines[i]) == depth && blockEnd().MatchString(text):
			stop = i + 1
		default:
			return stop
		}
	}
	return stop
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
