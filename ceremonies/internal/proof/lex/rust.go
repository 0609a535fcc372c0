package lex

import (
	"regexp"
	"strings"
)

var rust = syntax{
	language:   Rust,
	extensions: []string{".rs"},
	scan: each(func(s *scanner) bool {
		return s.space() || s.slashComment() || rustRawString(s) || s.multiline(`"`) || s.match(String, rustCharacter) || s.plain()
	}),
}

var (
	// Any other quote starts a lifetime.
	rustCharacter = regexp.MustCompile(`^'(\\.[^'\n]{0,8}|[^'\\\n])'`)
	rustRawQuote  = regexp.MustCompile(`^[bc]?r#{0,255}"`)
)

func rustRawString(s *scanner) bool {
	opening := rustRawQuote.FindString(s.rest())
	return opening != "" && s.raw(opening, `"`+strings.Repeat("#", strings.Count(opening, "#")))
}
