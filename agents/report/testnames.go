package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

var (
	// enclosedName matches a name in backticks, quotes or emphasis.
	enclosedName = lazy.Regexp("^[*_]*(?:``\\s?(.+?)\\s?``|`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|'([^']+)'\\B)[*_]*|^\\*\\*(.+?)\\*\\*|^\\*([^*]+)\\*")
	// identifier matches a name that is one word of code or a path, with pytest's parameters or unittest's class.
	identifier = lazy.Regexp(`^(?:Test\w|test[A-Z]|[\w-]*(?:_|/|::|#|\.\w))(?:[^\s,;\[]|[,;]\S|\[[^\]]*\])*(?: \(\w+(?:\.\w+)*\.[A-Z]\w*(?:\.\w+)?\))?`)
	// afterIdentifier matches what shows that an identifier is not the first word of a title.
	afterIdentifier = lazy.Regexp(`^(?:$|\s+(?:[—–(]|-+\s)|[,;]\s+(?:which|it|in)\b|\s+in \S+[./]\S+$)`)
	anotherName     = lazy.Regexp(`^(?: \([^()]*\))?(?:[,;]?\s+(?:and|&|\+)\s+|[,;]\s*)`)
	nestedName      = lazy.Regexp(`^\s*(?:>|›|::)\s*`)
	// titleRemark matches the remarks that are surely no part of a title.
	titleRemark = lazy.Regexp("\\s+\\((?:new|added|existing|updated|unchanged|(?:in )?`?\\S+(?:/\\S+\\.\\w+|\\.(?:test|spec)\\.\\w+)`?)\\)\\.?$")
	noTest      = lazy.Regexp(`(?i)^\(?(?:none|n/?a|not applicable|no (?:\w+ )?tests?(?: needed| required| possible)?|untested|not tested|manual(?:ly verified)?|docs? only|documentation only)\b(?:\)?\.?$|\)?[.,;:] | [—–(-])`)
)

// testNames returns the names in what follows a criterion, without a remark after them.
// A title that nothing encloses is taken whole: its commas and dashes may be its own.
func testNames(line string) []string {
	if names, rest := listedNames(line, cutEnclosed); names != nil && !continuesTitle(line, rest) {
		return slices.DeleteFunc(names, func(name string) bool {
			return unfilledEntry().MatchString(name) || noTest().FindString(name) == name
		})
	}
	if isEmptyEntry(line) || noTest().MatchString(markdown.Bare(line)) {
		return nil
	}
	if names, rest := listedNames(line, cutIdentifier); names != nil && afterIdentifier().MatchString(rest) {
		return names
	}
	return []string{cmp.Or(titleRemark().ReplaceAllString(line, ""), line)}
}

// continuesTitle reports whether a line only starts with a quoted word, as the title `"yes" is true` does.
func continuesTitle(line, rest string) bool {
	return !strings.HasPrefix(strings.TrimLeft(line, "*_"), "`") && strings.HasPrefix(rest, " ") && !afterIdentifier().MatchString(rest)
}

// listedNames returns the names with which a line starts, and the rest of it.
func listedNames(line string, cut func(string) (name, rest string)) (names []string, rest string) {
	rest = line
	for separator := ""; ; {
		name, after := cut(rest[len(separator):])
		if name == "" {
			return names, rest
		}
		names, rest = append(names, name), after
		if separator = anotherName().FindString(rest); separator == "" {
			return names, rest
		}
	}
}

// cutEnclosed joins the parts of a name such as `sum.test.js` > `adds`.
func cutEnclosed(line string) (name, rest string) {
	var whole strings.Builder
	rest = line
	for separator := ""; ; {
		m := enclosedName().FindStringSubmatch(rest[len(separator):])
		if m == nil {
			break
		}
		whole.WriteString(separator + cmp.Or(m[1:]...))
		rest = rest[len(separator)+len(m[0]):]
		if separator = nestedName().FindString(rest); separator == "" {
			break
		}
	}
	return strings.TrimSpace(whole.String()), rest
}

func cutIdentifier(line string) (name, rest string) {
	word := identifier().FindString(line)
	return strings.TrimSuffix(word, "."), line[len(word):]
}
