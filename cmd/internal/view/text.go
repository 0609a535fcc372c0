package view

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/internal/text"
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

// Lines splits untrusted text into lines of one tone, each after the prefix.
func Lines(tone Tone, prefix, text string) []Line {
	var lines []Line
	for line := range strings.Lines(text) {
		lines = append(lines, Line{tone, prefix + Visible(strings.TrimSuffix(line, "\n"))})
	}
	return lines
}

// Visible escapes the characters that could control a terminal or reorder
// text. Dropping them would hide from a reader what a diff really holds.
func Visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case !IsControl(r):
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
	t = t.Local()
	if t.Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		return t.Format(time.DateTime)
	}
	return t.Format(time.TimeOnly)
}

// IsControl reports whether a character can move a terminal's cursor or reorder its text.
func IsControl(r rune) bool {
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

// briefLines is how much of a tool's input or output is shown, unless all is asked for.
const briefLines = 6

// Passage is what is new of one call, with its secrets taken out. The call has
// a Result in its last passage only.
type Passage struct {
	Call    calls.Call
	Entries []transcript.Entry
}

// Heading names the passage's call.
func (p Passage) Heading() Line {
	who := fmt.Sprint(p.Call.Assignee)
	if p.Call.Nudge {
		who += ", asked again for its verdict"
	}
	return Line{Heading, templates.Line(Visible(fmt.Sprintf("── %s · %s · %s", who, p.Call.Agent, p.Call.Began.Local().Format(time.TimeOnly))))}
}

// Lines is the passage for people to read. Unless full, what tools were given and gave is cut short.
func (p Passage) Lines(full bool) []Line {
	var lines []Line
	for _, entry := range p.Entries {
		switch entry.Kind {
		case transcript.ToolCall:
			did := Lines(Action, "  ", strings.TrimSpace(entry.Tool+" "+entry.Text))
			if len(did) > 0 {
				did[0].Text = "▸" + did[0].Text[1:]
			}
			lines = append(lines, brief(did, full)...)
		case transcript.ToolResult:
			lines = append(lines, brief(Lines(Faint, "  │ ", entry.Text), full)...)
		case transcript.Error:
			lines = append(lines, brief(Lines(Bad, "  ! ", entry.Text), full)...)
		default:
			lines = append(lines, Lines(Plain, "", entry.Text)...)
		}
	}
	return append(lines, ending(p.Call.Result)...)
}

// brief keeps both ends: a command's output says how it went at its end.
func brief(lines []Line, full bool) []Line {
	if full {
		return lines
	}
	if cut := len(lines) - briefLines; cut > 1 {
		lines = slices.Replace(lines, briefLines/2, briefLines/2+cut, Line{Faint, fmt.Sprintf("  ┆ %d more lines", cut)})
	}
	for i, line := range lines {
		lines[i].Text = text.Truncate(line.Text, 400, "…")
	}
	return lines
}

func ending(result calls.Result) []Line {
	took := fmt.Sprintf("%s after %s, %s", result.Outcome, result.Elapsed, calls.Spend{}.Add(result.Reply))
	switch result.Outcome {
	case "":
		return nil
	case calls.Replied:
		return []Line{{Good, "✓ " + took}}
	default:
		return append(Lines(Bad, "✗ ", took), Lines(Bad, "  ", result.Detail)...)
	}
}
