package board

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// scroller shows a part of a text that it wraps.
type scroller struct {
	lines []view.Line
	// follows keeps the end in sight as the text grows.
	follows bool

	// rows are the lines wrapped at width, and height of them are shown from top.
	rows               []view.Line
	width, height, top int
}

func (s *scroller) scroll(by int) {
	if by != 0 {
		end := max(len(s.rows)-s.height, 0)
		s.top = min(max(s.top+by, 0), end)
		s.follows = s.top == end && by > 0
	}
}

func (s *scroller) window(width, height int) []string {
	s.height = max(height, 0)
	if s.rows == nil || width != s.width {
		s.rows, s.width = wrap(s.lines, width), width
	}
	if end := max(len(s.rows)-s.height, 0); s.follows || s.top > end {
		s.top = end
	}
	return immutable.Map(s.rows[s.top:min(s.top+s.height, len(s.rows))], Paint)
}

// place says which rows are shown, unless all are.
func (s *scroller) place() string {
	if len(s.rows) <= s.height {
		return ""
	}
	return faint.Render(fmt.Sprintf("%d–%d of %d", s.top+1, s.top+s.height, len(s.rows)))
}

func wrap(lines []view.Line, width int) []view.Line {
	var rows []view.Line
	for _, line := range lines {
		text := strings.ReplaceAll(line.Text, "\t", "    ")
		if len(text) > width {
			text = ansi.Wrap(text, width, "")
		}
		for row := range strings.SplitSeq(text, "\n") {
			rows = append(rows, view.Line{Tone: line.Tone, Text: row})
		}
	}
	return rows
}

// pager shows a transcript, a diff or the log over the whole screen.
type pager struct {
	scroller
	title, ifEmpty string
	// read gives the whole text, if it has changed. One read runs at a time.
	read            func() (lines []view.Line, changed bool, err error)
	reading, loaded bool
}

type loaded struct {
	pager   *pager
	lines   []view.Line
	changed bool
	err     error
}

func (p *pager) load() tea.Cmd {
	if p == nil || p.reading {
		return nil
	}
	p.reading = true
	return func() tea.Msg {
		lines, changed, err := p.read()
		return loaded{p, lines, changed, err}
	}
}

func (p *pager) take(msg loaded) {
	p.reading, p.loaded = false, true
	if msg.err != nil {
		p.lines, p.rows = view.Lines(view.Bad, "", msg.err.Error()), nil
	} else if msg.changed {
		p.lines, p.rows = msg.lines, nil
	}
}

func (p *pager) press(key string) {
	switch key {
	case "n":
		if i := slices.IndexFunc(p.rows[min(p.top+1, len(p.rows)):], isHeading); i >= 0 {
			p.scroll(i + 1)
		}
	case "N":
		for i, row := range slices.Backward(p.rows[:min(p.top, len(p.rows))]) {
			if isHeading(row) {
				p.scroll(i - p.top)
				break
			}
		}
	default:
		p.scroll(distance(key, p.height-1))
	}
}

func isHeading(line view.Line) bool { return line.Tone == view.Heading }

func (p *pager) draw(width, height int) []string {
	text := p.window(width, height-3)
	if len(p.lines) == 0 && p.loaded {
		text = []string{faint.Render(p.ifEmpty)}
	}
	keys := hints(hint{"↑↓", "scroll"}, hint{"space b", "page"}, hint{"n N", "section"}, hint{"g G", "ends"}, hint{"esc", "back"})
	return slices.Concat([]string{p.title, ""}, fill(text, height-3), []string{justify(keys, p.place(), width)})
}

func (m *model) title(what string, id backlog.StoryID) string {
	subject := m.sprint.Title
	if i := slices.IndexFunc(m.sprint.Lanes, func(lane view.Lane) bool { return lane.ID == id }); i >= 0 {
		subject = fmt.Sprint(id, " ", m.sprint.Lanes[i].Title)
	}
	return badge.Render(" "+what+" ") + " " + bold.Render(oneLine(subject))
}

// transcriptPager keeps each call's lines together, though a panel's five come mixed.
func (m *model) transcriptPager() *pager {
	lane := m.current()
	tail := m.Source.Tail(func(assignee calls.Assignee) bool { return assignee.Story == lane.ID })
	var blocks [][]view.Line
	places := map[calls.ID]int{}
	return &pager{
		scroller: scroller{follows: true}, title: m.title("transcript", lane.ID), ifEmpty: "No agent has been called yet.",
		read: func() ([]view.Line, bool, error) {
			changed := false
			err := tail.Next(func(passage view.Passage) error {
				if _, seen := places[passage.Call.ID]; !seen {
					places[passage.Call.ID] = len(blocks)
					blocks = append(blocks, []view.Line{{}, passage.Heading()})
				}
				i := places[passage.Call.ID]
				blocks[i] = append(blocks[i], passage.Lines(false)...)
				changed = true
				return nil
			})
			if !changed {
				return nil, false, err
			}
			return slices.Concat(blocks...)[1:], true, err
		},
	}
}

// diffPager reads once: a diff that moved under the reader would be no use.
func (m *model) diffPager() *pager {
	state, lane, done := m.sprint.State, m.current(), false
	return &pager{
		title: m.title("diff", lane.ID), ifEmpty: "Nothing is committed yet.",
		read: func() ([]view.Line, bool, error) {
			if done {
				return nil, false, nil
			}
			done = true
			lines, err := m.Source.Diff(m.ctx, state, lane.ID)
			return lines, true, err
		},
	}
}

func (m *model) logPager() *pager {
	var lines []view.Line
	return &pager{
		scroller: scroller{follows: true}, title: m.title("log", ""),
		read: func() ([]view.Line, bool, error) {
			news := m.Source.Log()[len(lines):]
			for _, line := range news {
				lines = append(lines, view.Line{Text: line.Time.Local().Format(time.TimeOnly) + "  " + logText(line)})
			}
			return lines, len(news) > 0, nil
		},
	}
}
