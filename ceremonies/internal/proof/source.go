package proof

import (
	"regexp"
	"strings"
)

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
	split, inTest := source{tests: map[string]string{}}, make([]bool, len(lines))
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
