package text

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// StripANSI removes a terminal's escape sequences. One that is left open, as in
// output that was cut short, takes only the rest of its line with it.
func StripANSI(output string) string {
	if !strings.Contains(output, "\x1b") {
		return output
	}
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		lines[i] = ansi.Strip(line)
	}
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
