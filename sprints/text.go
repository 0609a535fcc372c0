package sprints

import (
	"slices"
	"strings"
	"unicode"
)

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control) }), " ")
}

// clip cuts a text to a width in characters, and marks the cut.
func clip(text string, width int) string {
	if line := []rune(text); len(line) > width {
		return string(line[:width-1]) + "…"
	}
	return text
}

// maxExcerpt bounds a text in the figures, in characters.
const maxExcerpt = 400

// excerpt is the start of a text, on one line and without its fences.
func excerpt(text string) string {
	words := slices.DeleteFunc(strings.Fields(text[:min(len(text), 16*maxExcerpt)]), func(word string) bool { return strings.HasPrefix(word, "```") })
	return clip(oneLine(strings.Join(words, " ")), maxExcerpt)
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// join is strings.Join for the package's own kinds of string.
func join[T ~string](words []T, separator string) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, separator)
}

// joined lists words for people to read.
func joined[T ~string](words []T) string { return join(words, ", ") }
