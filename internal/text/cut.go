package text

import (
	"strings"
	"unicode/utf8"
)

// Head returns at most the first n bytes of s, as valid UTF-8.
func Head(s string, n int) string {
	return strings.ToValidUTF8(s[:min(len(s), n)], "")
}

// Tail returns at most the last n bytes of s, as valid UTF-8.
func Tail(s string, n int) string {
	return strings.ToValidUTF8(s[max(len(s)-n, 0):], "")
}

// Truncate ends s with the mark if it has more than width characters. The mark
// counts towards the width, and is never cut itself.
func Truncate(s string, width int, mark string) string {
	if utf8.RuneCountInString(s) <= width {
		return s
	}
	kept := max(width-utf8.RuneCountInString(mark), 0)
	return string([]rune(s)[:kept]) + mark
}
