package lex

import "regexp"

var ruby = syntax{
	language:   Ruby,
	extensions: []string{".rb"},
	shebang:    regexp.MustCompile(`\A#!.*\bruby\s`),
	scan: each(func(s *scanner) bool {
		return s.space() || s.lineComment("#") || s.quoted(`"`) || s.quoted("'") || s.plain()
	}),
}
