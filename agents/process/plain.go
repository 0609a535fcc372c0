package process

import (
	"regexp"
	"strings"
	"unicode"
)

// escapes matches a control sequence, an operating system command and any other escape.
var escapes = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])`)

// Plain makes terminal output valid UTF-8 with no escapes and no control
// characters but tab and newline, not even those that reorder text. It never
// makes it longer.
func Plain(output string) string {
	output = strings.ToValidUTF8(output, "?")
	if strings.Contains(output, "\x1b") { // ReplaceAll copies even where nothing matches.
		output = escapes.ReplaceAllLiteralString(output, "")
	}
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
