package board

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/templates"
)

// The colours are the terminal's own sixteen. They suit its theme, light or
// dark, without asking it anything, and none says what a glyph does not say too.
var (
	plain   = lipgloss.NewStyle()
	bold    = plain.Bold(true)
	faint   = plain.Faint(true)
	green   = plain.Foreground(lipgloss.Green)
	red     = plain.Foreground(lipgloss.Red)
	yellow  = plain.Foreground(lipgloss.Yellow)
	cyan    = plain.Foreground(lipgloss.Cyan)
	blue    = plain.Foreground(lipgloss.Blue)
	magenta = plain.Foreground(lipgloss.Magenta)
	badge   = magenta.Reverse(true).Bold(true)
)

var moods = map[view.Mood]struct {
	glyph string
	style lipgloss.Style
}{
	view.Asking:  {"?", yellow.Bold(true)},
	view.Working: {"●", cyan},
	view.Waiting: {"○", faint},
	view.Landed:  {"✓", green},
	view.Dropped: {"✗", faint},
}

var tones = map[view.Tone]lipgloss.Style{
	view.Plain: plain, view.Faint: faint, view.Heading: magenta.Bold(true), view.Action: cyan, view.Good: green, view.Bad: red,
}

// Paint colours a line of a transcript or a diff.
func Paint(line view.Line) string {
	return tones[line.Tone].TabWidth(lipgloss.NoTabConversion).Render(line.Text)
}

// OneLine makes anyone's text safe for a row.
func oneLine(text string) string {
	return view.Visible(templates.Line(text))
}

func clip(text string, width int) string {
	return ansi.Truncate(text, max(width, 0), "…")
}

// left and right fit a text to exactly so many columns.
func left(text string, width int) string {
	text = clip(text, width)
	return text + gap(width-lipgloss.Width(text))
}

func right(text string, width int) string {
	text = clip(text, width)
	return gap(width-lipgloss.Width(text)) + text
}

// apart sets two texts at the ends of a line, and shortens the first.
func apart(first, last string, width int) string {
	return left(first, width-lipgloss.Width(last)-2) + "  " + last
}

func gap(width int) string { return repeat(" ", width) }

func repeat(glyph string, n int) string { return strings.Repeat(glyph, max(n, 0)) }

// rule is a line across, with a title in it.
func rule(title string, width int) string {
	return faint.Render("── ") + title + faint.Render(" "+repeat("─", width-lipgloss.Width(title)-4))
}

// hint is a key and what it does.
type hint struct{ key, effect string }

func hints(all ...hint) string {
	var parts []string
	for _, h := range all {
		parts = append(parts, bold.Render(h.key)+" "+faint.Render(h.effect))
	}
	return strings.Join(parts, "  ")
}

// fill pads or cuts lines to a height.
func fill(lines []string, height int) []string {
	height = max(height, 0)
	return append(lines, make([]string, height)...)[:height]
}
