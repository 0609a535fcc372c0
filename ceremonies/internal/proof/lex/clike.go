package lex

import "strings"

var cLike = syntax{
	language:   CLike,
	extensions: strings.Fields(".c .h .cc .cpp .cxx .hpp .java .kt .scala .cs .swift .dart .php .zig"),
	scan: each(func(s *scanner) bool {
		return s.space() || s.slashComment() || s.multiline(`"""`) || s.quoted(`"`) || s.quoted("'") || s.plain()
	}),
}
