package board

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// draw lays the board out: the lanes get the room that they need, and the log what is left.
func (m *model) draw() []string {
	header, waits := m.header(), m.waits()
	room := m.laneRoom()
	lanes := m.drawLanes(room)
	return slices.Concat(header, fill(append(lanes, m.recent(room-len(lanes))...), room), waits, []string{m.footer()})
}

func (m *model) laneRoom() int {
	const header, footer = 4, 1
	return m.height - header - len(m.waits()) - footer
}

func (m *model) header() []string {
	s := m.sprint
	word, status := s.DisplayStatus()
	standing := statusStyles[status].style.Render(statusStyles[status].glyph+" "+word) + " " + view.Clock(s.Worked)
	return []string{
		justify(badge.Render(" "+oneLine(string(s.ID))+" ")+" "+bold.Render(oneLine(s.Title)), standing, m.width),
		justify(m.stages(), m.remark(), m.width),
		m.progressBars(),
		"",
	}
}

func (m *model) stages() string {
	var parts []string
	for _, stage := range m.sprint.Stages() {
		switch name := string(stage.Ceremony); {
		case stage.Done:
			parts = append(parts, green.Render(name))
		case stage.Now:
			parts = append(parts, cyan.Bold(true).Render("["+name+"]"))
		default:
			parts = append(parts, faint.Render(name))
		}
	}
	return strings.Join(parts, faint.Render(" › "))
}

// remark is the most important other fact about the sprint.
func (m *model) remark() string {
	s := m.sprint
	switch running := len(s.Running); {
	case s.Finished && s.Audit != "":
		return "audit " + string(s.Audit)
	case s.Finished:
		return ""
	case len(s.Outages) > 0:
		return yellow.Render("outage: next try in " + view.Clock(time.Until(s.Outages[0].RetryAt)))
	case len(s.RateLimits) > 0:
		until := slices.MaxFunc(slices.Collect(maps.Values(s.RateLimits)), time.Time.Compare)
		return yellow.Render("rate limit: " + view.Clock(time.Until(until)))
	case running > 0:
		return faint.Render(text.Count(running, "agent") + " at work")
	default:
		return ""
	}
}

// progressBars shows the stories that have landed, and the spend against the budget.
func (m *model) progressBars() string {
	s, spent, budget := m.sprint, m.sprint.Spend, m.sprint.State.Config.Budget
	landed := fmt.Sprintf(" %d/%d landed", s.Landed, len(s.Stories))
	share := spent.USD / budget.USD
	cost := fmt.Sprintf(" $%.2f of $%.2f", spent.USD, budget.USD)
	if total := spent.Total(); spent.HasEstimate() {
		share = max(total.USD/budget.USD, float64(total.Tokens)/float64(budget.Tokens))
		cost = fmt.Sprintf(" ~$%.2f of $%.2f", total.USD, budget.USD)
	} else if spent.Unpriced > 0 {
		share = max(share, float64(spent.Tokens)/float64(budget.Tokens))
		cost += fmt.Sprintf(" + %d unpriced", spent.Unpriced)
		if spent.Unpriced == spent.Calls {
			cost = fmt.Sprintf(" unpriced, %dk of %dk tokens", spent.Tokens/1000, budget.Tokens/1000)
		}
	}
	colour := blue
	if share > 1 {
		colour = red
	} else if share > 0.8 {
		colour = yellow
	}
	width := min((m.width-len(landed)-len(cost)-4)/2, 40)
	return justify(progressBar(float64(s.Landed)/float64(max(len(s.Stories), 1)), width, green)+landed, progressBar(share, width, colour)+cost, m.width)
}

func progressBar(share float64, width int, colour lipgloss.Style) string {
	full := int(math.Round(min(share, 1) * float64(width)))
	return colour.Render(repeat("━", full)) + faint.Render(repeat("─", width-full))
}

// waits lists what waits for the user, and stays in sight however many lanes there are.
func (m *model) waits() []string {
	const most = 3
	all := m.sprint.Waits
	if len(all) == 0 && (m.sprint.Driven || m.sprint.Finished) {
		return nil
	} else if len(all) == 0 {
		return []string{rule(yellow.Bold(true).Render("Nothing drives it"), m.width), "To carry on: " + oneLine(m.sprint.Commands.Resume())}
	}
	title := "Needs you"
	if len(all) > most {
		title += fmt.Sprintf(" (%d of %d)", most, len(all))
	}
	lines := []string{rule(yellow.Bold(true).Render(title), m.width)}
	for _, wait := range all[:min(len(all), most)] {
		who := strings.TrimSpace(oneLine(string(wait.Story)) + " " + string(wait.Cause))
		lines = append(lines, yellow.Render(who)+"  "+oneLine(wait.Detail))
		if wait.Halts() && len(wait.NextSteps) > 0 && !m.sprint.Driven {
			lines = append(lines, faint.Render("  └ ")+oneLine(wait.NextSteps[0].Command))
		}
		if wait.Cause == sprints.CauseTakenOver {
			lines = append(lines, faint.Render("  └ ")+oneLine(m.sprint.Commands.HandIn(wait.Story)))
		}
	}
	return lines
}

// recent fills spare lines with the end of the log.
func (m *model) recent(room int) []string {
	if room < 4 {
		return nil
	}
	lines := []string{"", rule(faint.Render("Latest"), m.width)}
	log := m.sprint.Log
	for _, line := range log[max(len(log)-(room-len(lines)), 0):] {
		lines = append(lines, faint.Render(line.Time.Local().Format(time.TimeOnly))+"  "+logText(line))
	}
	return lines
}

func logText(line view.LogLine) string {
	return fmt.Sprintf("%-6s %s", oneLine(string(cmp.Or(line.Story, "sprint"))), oneLine(line.Text))
}

func (m *model) footer() string {
	if m.refreshes < m.noticeUntil {
		return Paint(m.notice)
	}
	keys := []hint{{"↑↓", "story"}, {"t", "transcript"}, {"d", "diff"}, {"l", "log"}}
	if slices.ContainsFunc(m.sprint.Waits, answerable) {
		keys = append(keys, hint{"a", "answer"})
	}
	if slices.ContainsFunc(m.sprint.Waits, approvable) {
		keys = append(keys, hint{"y", "approve"})
	}
	if pausable(m.sprint) {
		keys = append(keys, hint{"p", "pause"})
	}
	if m.Driving {
		return hints(append(keys, hint{"q", "hide"})...)
	}
	return hints(append(keys, hint{"q", "quit"})...)
}

func answerable(wait view.Wait) bool { return !wait.Halts() && len(wait.Choices()) > 0 }

func approvable(wait view.Wait) bool { return wait.Cause == sprints.CauseApproval }

func pausable(s view.Sprint) bool {
	return s.Status == sprints.StatusRunning && s.Halt == nil
}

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

var statusStyles = map[view.Status]struct {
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

// oneLine makes untrusted text safe for a row.
func oneLine(text string) string {
	return view.Visible(templates.Line(text))
}

func clip(text string, width int) string {
	return ansi.Truncate(text, max(width, 0), "…")
}

// left and right fit a text to exactly so many columns.
func left(text string, width int) string {
	text = clip(text, width)
	return text + repeat(" ", width-lipgloss.Width(text))
}

func right(text string, width int) string {
	text = clip(text, width)
	return repeat(" ", width-lipgloss.Width(text)) + text
}

// justify puts two texts at the ends of a line, and shortens the first.
func justify(first, last string, width int) string {
	return left(first, width-lipgloss.Width(last)-2) + "  " + last
}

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
