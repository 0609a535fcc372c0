package view

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/templates"
)

// Tone says what a line is, and leaves its colour to whoever shows it.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Faint
	Heading
	Action
	Good
	Bad
)

// Line is a line of a transcript or a diff. Its Text is Visible.
type Line struct {
	Tone Tone
	Text string
}

// Lines splits anyone's text into lines of one tone, each after the prefix.
func Lines(tone Tone, prefix, text string) []Line {
	var lines []Line
	for line := range strings.Lines(text) {
		lines = append(lines, Line{tone, prefix + Visible(strings.TrimSuffix(line, "\n"))})
	}
	return lines
}

// Visible spells out the characters that could steer a terminal or reorder
// text. Dropping them would hide from a reader what a diff really holds.
func Visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case !Steers(r):
			out.WriteRune(r)
		case r < ' ':
			fmt.Fprintf(&out, "^%c", r+'@')
		default:
			fmt.Fprintf(&out, "<U+%04X>", r)
		}
	}
	return out.String()
}

var closingLine = regexp.MustCompile(`\n+RESULT_[\w-]+=.*`)

// Prose is a report without its closing line, which is for the program.
func Prose(report string) string {
	return strings.TrimSpace(closingLine.ReplaceAllString(report, ""))
}

// Clock writes a duration in at most six characters, up to 99 hours: "42s", "4m05s", "1h20m".
func Clock(d time.Duration) string {
	switch seconds := int(max(d, 0).Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// When writes a time of day, and the day too where it is not today.
func When(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		return t.Format(time.DateTime)
	}
	return t.Format(time.TimeOnly)
}

// Steers reports whether a character can move a terminal's cursor or reorder its text.
func Steers(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control) && r != '\n' && r != '\t'
}

// Outage says what is waited for, until when and why.
func Outage(wait calls.OutageWait) string {
	what := "the setup failed on a network error"
	if wait.Agent != "" {
		what = wait.Agent + " cannot reach its model"
	}
	return fmt.Sprintf("%s, and is tried again at %s: %s", what, When(wait.RetryAt), templates.Line(wait.Detail))
}
