package lex

var golang = syntax{
	language:   Go,
	extensions: []string{".go"},
	scan: each(func(s *scanner) bool {
		return s.space() || s.slashComment() || s.raw("`", "`") || s.quoted(`"`) || s.quoted("'") || s.plain()
	}),
}
