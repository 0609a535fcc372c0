// Package text shapes text for people to read.
package text

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/scrum-cli/scrum/internal/immutable"
)

// OneLine replaces each run of white space and control characters with one space.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control) }), " ")
}

// Clip puts a text on one line of at most width characters, and marks a cut.
func Clip(text string, width int) string {
	return Truncate(OneLine(text), width, "…")
}

// ClipWords is Clip that cuts between two words, where the text has any.
func ClipWords(text string, width int) string {
	line := []rune(OneLine(text))
	if len(line) <= width {
		return string(line)
	}
	head := string(line[:width])
	if end := strings.LastIndexByte(head, ' '); end > 0 {
		return strings.TrimRight(head[:end], ",;:") + "…"
	}
	return Truncate(string(line), width, "…")
}

// MaxExcerpt is the most characters that Excerpt returns.
const MaxExcerpt = 400

// Excerpt is the start of a text, on one line and without its fences.
func Excerpt(text string) string {
	words := slices.DeleteFunc(strings.Fields(text[:min(len(text), 16*MaxExcerpt)]), func(word string) bool { return strings.HasPrefix(word, "```") })
	return Clip(strings.Join(words, " "), MaxExcerpt)
}

// IndexFold returns the index of the name, ignoring case, or -1.
func IndexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Join is strings.Join for any string type.
func Join[T ~string](words []T, separator string) string {
	return strings.Join(immutable.Map(words, func(word T) string { return string(word) }), separator)
}

// List joins words with commas.
func List[T ~string](words []T) string { return Join(words, ", ") }

// ListSome is List for the first words, up to a limit, and counts the rest: "a, b and 3 more".
func ListSome(words []string, limit int) string {
	if more := len(words) - limit; more > 0 {
		return fmt.Sprintf("%s and %d more", List(words[:limit]), more)
	}
	return List(words)
}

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

// StripANSI removes a terminal's escape sequences. One that is left open, as in
// output that was cut short, takes only the rest of its line with it.
func StripANSI(output string) string {
	if !strings.Contains(output, "\x1b") {
		return output
	}
	lines := immutable.Map(strings.Split(output, "\n"), ansi.Strip)
	return strings.Join(lines, "\n")
}

// Plain makes terminal output valid UTF-8 with no escapes and no control
// characters but tab and newline, not even those that reorder text. It never
// makes it longer.
func Plain(output string) string {
	// The parser reads bytes, so it can leave part of a character behind.
	output = strings.ToValidUTF8(StripANSI(strings.ToValidUTF8(output, "?")), "?")
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\r':
			return '\n'
		case r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return -1
		}
		return r
	}, strings.ReplaceAll(output, "\r\n", "\n"))
}
