package markdown

import (
	"regexp"
	"strings"
	"unicode"
)

var separators = regexp.MustCompile(`^(?:\s|[:|—–·→]|[-=]+>|(?:-+|[.,])(?:\s|$))*`)

// After returns what a line's text says after its first n bytes, which are a
// label or an id: without the separator, and without the marks that close an
// emphasis or a code span which the label opened.
func After(text string, n int) string {
	label, rest := text[:n], text[n:]
	for _, mark := range Unclosed(label) {
		rest = strings.Replace(rest, mark, "", 1)
	}
	return strings.TrimSpace(rest[len(separators.FindString(rest)):])
}

// Unclosed returns the marks of emphasis and code that a text opens and does not close.
func Unclosed(text string) []string {
	var open []string
	for _, mark := range []string{"`", "**", "*", "~~"} {
		if strings.Count(text, mark)%2 == 1 {
			open = append(open, mark)
		}
		text = strings.ReplaceAll(text, mark, "")
	}
	// An underscore within a word is not emphasis, so only those at the start count.
	if mark := text[:len(text)-len(strings.TrimLeft(text, "_"))]; mark != "" && !strings.Contains(strings.TrimRight(text[len(mark):], " :")+" ", mark+" ") {
		open = append(open, mark)
	}
	return open
}

// Bare returns a short text, such as a label or a cell, without emphasis, code marks and emoji.
func Bare(text string) string {
	text = strings.Map(func(r rune) rune {
		if r == '*' || r == '`' || (isDecoration(r) && !unicode.IsSpace(r)) {
			return -1
		}
		return r
	}, text)
	words := strings.Fields(text)
	for i, word := range words {
		words[i] = strings.Trim(word, "_")
	}
	return strings.Join(words, " ")
}

var (
	word   = regexp.MustCompile(`[\pL\pN]+(?:[._-][\pL\pN]+)*(?:'+\pL*)?`)
	primes = strings.NewReplacer("’", "'", "′", "'")
)

// Words returns the words and ids of a text. US-7.1 and A' are one word each,
// and the id in "US-1's" or in single quotes is a word without the mark.
func Words(text string) []string {
	text = primes.Replace(text)
	var words []string
	for _, at := range word.FindAllStringIndex(text, -1) {
		w := text[at[0]:at[1]]
		if !strings.HasSuffix(w, "'") || strings.HasSuffix(text[:at[0]], "'") {
			w, _, _ = strings.Cut(w, "'")
		}
		words = append(words, w)
	}
	return words
}
