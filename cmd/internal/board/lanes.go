package board

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// order lists the lanes as they are shown: as in the backlog if all fit, and
// otherwise the most urgent first.
func (m *model) order() []view.Lane {
	lanes := append([]view.Lane{m.sprint.Own}, m.sprint.Lanes...)
	lines := 1
	for _, lane := range lanes {
		lines++
		if lane.Status == view.Working {
			lines++
		}
	}
	if lines > m.laneRoom() {
		rank := view.Statuses()
		slices.SortStableFunc(lanes[1:], func(a, b view.Lane) int { return slices.Index(rank, a.Status) - slices.Index(rank, b.Status) })
	}
	return lanes
}

// cursor is the place of the chosen lane, or until there is one, of the first at work.
func (m *model) cursor(lanes []view.Lane) int {
	return max(slices.IndexFunc(lanes, func(lane view.Lane) bool {
		if m.chosen != nil {
			return lane.ID == *m.chosen
		}
		return lane.Status == view.Asking || lane.Status == view.Working
	}), 0)
}

func (m *model) current() view.Lane {
	lanes := m.order()
	return lanes[m.cursor(lanes)]
}

func (m *model) move(by int) {
	if lanes := m.order(); by != 0 {
		m.chosen = new(lanes[min(max(m.cursor(lanes)+by, 0), len(lanes)-1)].ID)
	}
}

// drawLanes draws as many lanes as there is room for, the cursor's among them.
func (m *model) drawLanes(room int) []string {
	lanes := m.order()
	columns, cursor := m.columns(lanes), m.cursor(lanes)
	// The lines of lane i end before ends[i].
	var lines []string
	ends := make([]int, len(lanes))
	for i, lane := range lanes {
		lines = append(lines, m.drawLane(lane, columns, i == cursor)...)
		ends[i] = len(lines)
	}
	if len(lines) < room {
		return append([]string{columns.heading()}, lines...)
	}

	room = max(room-2, 1)
	first := 0
	if cursor > 0 {
		first = ends[cursor-1]
	}
	if m.chosen == nil {
		m.top = 0
	}
	m.top = max(min(max(m.top, ends[cursor]-room), first, len(lines)-room), 0)
	bottom := min(m.top+room, len(lines))
	above, _ := slices.BinarySearch(ends, m.top+1)
	shown, _ := slices.BinarySearch(ends, bottom)
	return slices.Concat([]string{columns.heading()}, lines[m.top:bottom], []string{hidden(above, lanes[shown+1:])})
}

// hidden sums up the lanes that are off the screen.
func hidden(above int, below []view.Lane) string {
	var parts []string
	if above > 0 {
		parts = append(parts, fmt.Sprintf("↑ %d more", above))
	}
	var counts []string
	for _, status := range view.Statuses() {
		if n := len(immutable.Filter(below, func(lane view.Lane) bool { return lane.Status == status })); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	if len(below) > 0 {
		parts = append(parts, "↓ "+strings.Join(counts, ", "))
	}
	return faint.Render("  " + strings.Join(parts, "   "))
}

// columns are the widths that depend on the screen's and on the stories.
type columns struct{ id, title, step, timeline int }

const (
	// fixedColumns are the cursor, the glyph, the three figures and the gaps.
	fixedColumns = 4 + 1 + 2 + figuresWidth
	figuresWidth = 4 + 7 + 8
	minStep      = 18
	minTimeline  = 18
)

func (m *model) columns(lanes []view.Lane) columns {
	c := columns{id: 4, step: minStep}
	longest := 24
	for _, lane := range lanes[1:] {
		c.id = min(max(c.id, lipgloss.Width(oneLine(string(lane.ID)))), 12)
		longest = min(max(longest, lipgloss.Width(oneLine(lane.Title))), 48)
	}
	spare := m.width - fixedColumns - c.id - c.step
	c.title = max(min(longest, spare), 0)
	spare -= c.title
	if spare > minTimeline {
		c.timeline = max(spare-10, minTimeline-2)
		spare -= c.timeline + 2
	}
	c.step += spare
	return c
}

func (c columns) heading() string {
	heading := "    " + left("STORY", c.id+1+c.title) + "  " + left("STEP", c.step) + figures("TRY", "TIME", "COST")
	if c.timeline > 0 {
		heading += "  TIMELINE"
	}
	return faint.Render(heading)
}

func figures(attempt, worked, cost string) string {
	return right(attempt, 4) + right(worked, 7) + right(cost, 8)
}

const spinner = "◐◓◑◒"

func (m *model) drawLane(lane view.Lane, c columns, atCursor bool) []string {
	status, cursor, name := statusStyles[lane.Status], "  ", plain
	if lane.Status == view.Working {
		status.glyph = string([]rune(spinner)[m.refreshes%4])
	}
	if lane.Status == view.Dropped {
		name = faint
	}
	if atCursor {
		cursor, name = magenta.Bold(true).Render("❯ "), bold
	}
	label := "Planning, audit and retro"
	if lane.ID != "" {
		label = left(oneLine(string(lane.ID)), c.id) + " " + oneLine(lane.Title)
	}
	row := cursor + status.style.Render(status.glyph) + " " + name.Render(left(label, c.id+1+c.title)) + "  " + left(step(lane), c.step) + laneFigures(lane)
	if c.timeline > 0 && lane.ID != "" {
		row += "  " + timeline(lane.Spans, m.sprint.Worked, c.timeline)
	}
	if lane.Status != view.Working {
		return []string{row}
	}
	return []string{row, faint.Render("    └ ") + activity(lane)}
}

// step shows how far along its track a story is, or what it waits for.
func step(lane view.Lane) string {
	if lane.ID == "" {
		return ""
	}
	track, at := lane.Track, lane.Step
	passed, style := slices.Index(track, at), statusStyles[lane.Status].style
	switch {
	case lane.Status == view.Landed:
		return green.Render(repeat("■", len(track)) + " landed")
	case lane.Status == view.Asking:
		return style.Render("needs you")
	case lane.Status == view.Working && passed < 0:
		return style.Render(string(at))
	case passed < 0 || lane.Status == view.Dropped:
		return faint.Render(oneLine(lane.Doing))
	default:
		return green.Render(repeat("■", passed)) + style.Render("□") + faint.Render(repeat("·", len(track)-passed-1)) + " " + style.Render(string(at))
	}
}

func laneFigures(lane view.Lane) string {
	var attempt, worked, cost string
	if lane.Attempts > 1 {
		attempt = yellow.Render(strconv.Itoa(lane.Attempts))
	} else if lane.Attempts == 1 {
		attempt = "1"
	}
	if lane.Worked > 0 {
		worked = view.Clock(lane.Worked)
	}
	switch spend := lane.Spend; {
	case spend.Calls == 0:
	case spend.HasEstimate():
		cost = fmt.Sprintf("~$%.2f", spend.Total().USD)
	case spend.Unpriced == spend.Calls:
		cost = "?"
	case spend.Unpriced > 0:
		cost = fmt.Sprintf("$%.2f+", spend.USD)
	default:
		cost = fmt.Sprintf("$%.2f", spend.USD)
	}
	if lane.Status == view.Waiting && lane.Attempts == 0 {
		return faint.Render(figures(attempt, worked, cost))
	}
	return figures(attempt, worked, cost)
}

// stepActivities describe the steps that need no agent.
var stepActivities = map[pipeline.Step]string{
	pipeline.StepCheck: "the checks run on a clean checkout",
	pipeline.StepProve: "its tests are tried without its code",
	pipeline.StepLand:  "in the merge queue",
}

// activity says what is being done in a lane now.
func activity(lane view.Lane) string {
	if len(lane.Agents) == 0 && lane.Waiting {
		return faint.Render(oneLine(lane.Doing))
	} else if len(lane.Agents) == 0 {
		return faint.Render(cmp.Or(stepActivities[lane.Step], "waits for its agent"))
	}
	agent := lane.Agents[0]
	who := string(agent.Role)
	if more := len(lane.Agents) - 1; more > 0 {
		who += fmt.Sprintf(" +%d", more)
	}
	facts := view.Clock(agent.For)
	if agent.Worker != "" {
		facts += " on " + oneLine(agent.Worker)
	}
	switch {
	case agent.Spend.HasEstimate():
		facts += fmt.Sprintf(" ~$%.2f", agent.Spend.Total().USD)
	case agent.Spend.USD > 0:
		facts += fmt.Sprintf(" $%.2f", agent.Spend.USD)
	case agent.Spend.Tokens > 0:
		facts += fmt.Sprintf(" %d tokens", agent.Spend.Tokens)
	}
	return cyan.Render(who) + " " + faint.Render(facts) + "  " + oneLine(agent.Latest)
}

// timeline draws a story's spans, on a scale of the whole sprint so far.
func timeline(spans []view.Span, total time.Duration, width int) string {
	cells := slices.Repeat([]string{" "}, width)
	cell := func(at time.Duration) int {
		return min(int(float64(at)/float64(max(total, 1))*float64(width)), width-1)
	}
	for _, span := range spans {
		glyph := spanGlyph(span)
		for i := cell(span.Start); i <= cell(span.End); i++ {
			cells[i] = glyph
		}
	}
	for _, span := range spans {
		if span.Rejection != nil {
			cells[cell(span.End)] = red.Render("✗")
		}
	}
	return strings.Join(cells, "")
}

func spanGlyph(span view.Span) string {
	switch pipeline.Step(span.Name) {
	case view.Blocked:
		return yellow.Render("┄")
	case pipeline.StepDesign:
		return faint.Render("─")
	case pipeline.StepImplement:
		return blue.Render("━")
	case pipeline.StepCheck, pipeline.StepProve:
		return cyan.Render("━")
	case pipeline.StepLand:
		return green.Render("━")
	default:
		return magenta.Render("━")
	}
}
