package lex

import (
	"cmp"
	"regexp"
	"strings"
)

var python = syntax{
	language:   Python,
	extensions: []string{".py", ".pyi"},
	shebang:    regexp.MustCompile(`\A#!.*\bpython[\d.]*\s`),
	scan: each(func(s *scanner) bool {
		return s.space() || s.lineComment("#") || pythonString(s) || s.plain()
	}),
}

var pythonQuote = regexp.MustCompile(`^([rRbBuUfFtT]{0,2})("""|'''|"|')`)

// pythonString reads a formatted string whole, with the code in it.
func pythonString(s *scanner) bool {
	found := pythonQuote.FindStringSubmatch(s.rest())
	if found == nil {
		return false
	}
	start, formatted, quote := s.pos, strings.ContainsAny(found[1], "fFtT"), found[2]
	s.pos += len(found[0])
	for s.more() && !s.has(quote) && (len(quote) > 1 || !s.has("\n")) {
		if !formatted || !skipField(s) {
			s.character()
		}
	}
	if !s.skip(quote) {
		s.Malformed = true
	}
	return s.emit(String, start)
}

// Since Python 3.12 a field may hold strings in the quotes of the string around it.
var fieldWithStrings = regexp.MustCompile(`^\{([^{}"'\n]|"[^"{}\n]*"|'[^'{}\n]*')*\}`)

// skipField moves over a field of a formatted string, or over an escaped brace.
func skipField(s *scanner) bool {
	return s.has("{") && (s.skip("{{") || s.skip(cmp.Or(fieldWithStrings.FindString(s.rest()), "{")))
}
