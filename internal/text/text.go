// Package text shapes text for people to read.
package text

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control) }), " ")
}

// Clip puts a text on one line of at most width characters, and marks a cut.
func Clip(text string, width int) string {
	return Truncate(OneLine(text), width, "…")
}

// MaxExcerpt bounds a text in the figures, in characters.
const MaxExcerpt = 400

// Excerpt is the start of a text, on one line and without its fences.
func Excerpt(text string) string {
	words := slices.DeleteFunc(strings.Fields(text[:min(len(text), 16*MaxExcerpt)]), func(word string) bool { return strings.HasPrefix(word, "```") })
	return Clip(strings.Join(words, " "), MaxExcerpt)
}

func IndexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Join is strings.Join for the package's own kinds of string.
func Join[T ~string](words []T, separator string) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, separator)
}

// List lists words for people to read.
func List[T ~string](words []T) string { return Join(words, ", ") }

// Count puts a number before a noun: "1 story", "2 stories".
func Count(n int, noun string) string {
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(noun, ending) })
	}
	switch {
	case n == 1:
	case noun == "criterion":
		noun = "criteria"
	case endsIn("s", "x", "ch", "sh"):
		noun += "es"
	case endsIn("y") && !endsIn("ay", "ey", "oy", "uy"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Duration rounds a duration for people to read.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return d.Round(10 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
