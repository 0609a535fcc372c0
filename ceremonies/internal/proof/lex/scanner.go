package lex

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// scanner holds the steps that the languages share. Each step that returns a
// bool reports whether it read anything.
type scanner struct {
	*Source
	// pos moves up to end, which is short of the text's end in a component's script.
	pos, end int
	// newline is set if a line has ended since the last token.
	newline bool
}

func (s *scanner) rest() string { return s.Text[s.pos:s.end] }

func (s *scanner) more() bool { return s.pos < s.end }

func (s *scanner) has(prefix string) bool { return strings.HasPrefix(s.rest(), prefix) }

func (s *scanner) last() Token { return s.At(len(s.Tokens) - 1) }

func (s *scanner) skip(prefix string) bool {
	found := s.has(prefix)
	if found {
		s.pos += len(prefix)
	}
	return found
}

// emit makes a token of the text since start, if there is any.
func (s *scanner) emit(kind Kind, start int) bool {
	if start == s.pos {
		return false
	}
	s.Tokens = append(s.Tokens, Token{Kind: kind, Text: s.Text[start:s.pos], Start: start, StartsLine: s.newline || len(s.Tokens) == 0})
	s.newline = false
	return true
}

// take makes a token of the next n bytes.
func (s *scanner) take(kind Kind, n int) bool {
	s.pos += n
	return s.emit(kind, s.pos-n)
}

// match makes a token of what an anchored pattern matches.
func (s *scanner) match(kind Kind, pattern *regexp.Regexp) bool {
	return s.take(kind, len(pattern.FindString(s.rest())))
}

func (s *scanner) space() bool {
	switch s.Text[s.pos] {
	case '\n':
		s.newline = true
	case ' ', '\t', '\r', '\f', '\v':
	default:
		return s.skip("\\\n") || s.skip("\\\r\n") || s.skip("\u00A0")
	}
	s.pos++
	return true
}

func (s *scanner) lineComment(mark string) bool {
	if !s.has(mark) {
		return false
	}
	line, _, _ := strings.Cut(s.rest(), "\n")
	s.pos += len(line)
	return true
}

func (s *scanner) slashComment() bool {
	start := s.pos
	if !s.skip("/*") {
		return s.lineComment("//")
	}
	s.skipPast("*/")
	s.newline = s.newline || strings.Contains(s.Text[start:s.pos], "\n")
	return true
}

func (s *scanner) skipPast(mark string) {
	inside, _, closed := strings.Cut(s.rest(), mark)
	s.pos = min(s.pos+len(inside)+len(mark), s.end)
	s.Malformed = s.Malformed || !closed
}

// raw reads a string that has no escapes.
func (s *scanner) raw(opening, closing string) bool {
	start := s.pos
	if !s.skip(opening) {
		return false
	}
	s.skipPast(closing)
	return s.emit(String, start)
}

// quoted reads a string with escapes, which ends with its line at the latest.
func (s *scanner) quoted(quote string) bool { return s.escaped(quote, "\n") }

// multiline reads a string with escapes, which may span lines.
func (s *scanner) multiline(quote string) bool { return s.escaped(quote, quote) }

func (s *scanner) escaped(quote, limit string) bool {
	start := s.pos
	if !s.skip(quote) {
		return false
	}
	for s.more() && !s.has(quote) && !s.has(limit) {
		s.character()
	}
	if !s.skip(quote) {
		s.Malformed = true
	}
	return s.emit(String, start)
}

// character moves over one byte of a string, or over an escape.
func (s *scanner) character() {
	if s.skip("\\\r\n") {
		return
	}
	s.skip("\\")
	s.pos = min(s.pos+1, s.end)
}

var (
	number = regexp.MustCompile(`^(0[xX]\w*|\d[\d_]*(\.\d[\d_]*)?([eE][-+]\d)?\w*)`)
	// Of two that start alike, the longer comes first.
	operators = strings.Fields(`>>>= === !== ... ..= **= <<= >>= >>> &&= ||= ??= == != <= >= && || ?? ?. => -> := :: ++ -- += -= *= /= %= &= |= ^= << >> ** ..`)
)

// plain reads a word, a number or a sign.
func (s *scanner) plain() bool {
	start := s.pos
	if c := s.Text[start]; '0' <= c && c <= '9' {
		return s.match(Number, number)
	}
	for s.more() && inWord(s.Text[s.pos]) {
		s.pos++
	}
	if s.emit(Word, start) {
		return true
	}
	for _, operator := range operators {
		if operator[0] == s.Text[start] && s.has(operator) {
			return s.take(Punct, len(operator))
		}
	}
	return s.take(Punct, 1)
}

func inWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c >= utf8.RuneSelf
}

// each makes a scan of a step that always reads something.
func each(step func(*scanner) bool) func(*scanner) {
	return func(s *scanner) {
		for s.more() {
			step(s)
		}
	}
}
