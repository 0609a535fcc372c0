package lex

import (
	"regexp"
	"strings"
)

var shell = syntax{
	language:   Shell,
	extensions: []string{".sh", ".bash", ".zsh", ".bats"},
	shebang:    regexp.MustCompile(`\A#!.*\b(ba|da|z)?sh\s`),
	scan:       scanShell,
}

var hereDocument = regexp.MustCompile(`^<<-?[ \t]*['"\\]?([A-Za-z_]\w*)`)

func scanShell(s *scanner) {
	// delimiter ends the here-document that starts on the next line.
	var delimiter string
	for s.more() {
		switch {
		case delimiter != "" && s.newline:
			shellDocument(s, delimiter)
			delimiter = ""
		case s.has("<<<"):
			s.take(Punct, len("<<<"))
		case s.has("<<"):
			if found := hereDocument.FindStringSubmatch(s.rest()); found != nil {
				delimiter = found[1]
			}
			s.plain()
		default:
			shellToken(s)
		}
	}
}

func shellToken(s *scanner) bool {
	start := s.pos
	switch {
	case s.space():
		return true
	case s.has("\\"):
		s.character()
		return s.emit(Word, start)
	case s.has("#") && (len(s.Tokens) == 0 || s.last().End() < start):
		return s.lineComment("#")
	default:
		return s.raw("'", "'") || s.multiline(`"`) || s.plain()
	}
}

func shellDocument(s *scanner, delimiter string) {
	start := s.pos
	for line := range strings.Lines(s.rest()) {
		s.pos += len(line)
		if strings.TrimSpace(line) == delimiter {
			break
		}
	}
	s.emit(Markup, start)
	s.newline = true
}
