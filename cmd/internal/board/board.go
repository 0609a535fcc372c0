// Package board shows a sprint live at a terminal.
package board

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// Options say what a board shows, and where.
type Options struct {
	In, Out *os.File
	Source  *view.Source
	Steer   Steering
	// Driving means that this process drives the sprint, which goes on without the board.
	Driving bool
	// Dismiss closes the board, once the user has finished any answer that they are writing.
	Dismiss <-chan struct{}
}

// Steering records the user's decisions.
type Steering struct {
	Answer         func(sprints.Answered) error
	Approve, Pause func() error
}

// Exit is why a board closed.
type Exit int

// The reasons to close. The board has the keyboard, so Ctrl-C and Ctrl-Z send no signal.
const (
	Dismissed Exit = iota
	Quit
	Interrupted
	Suspended
)

// Run shows the board on the alternate screen, and returns with the terminal as it was.
func Run(ctx context.Context, opts Options) (Exit, error) {
	sprint, err := opts.Source.Refresh(ctx)
	if err != nil {
		return Quit, err
	}
	profile := colorprofile.ANSI
	if !UseColor() {
		profile = colorprofile.ASCII
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := &model{Options: opts, ctx: ctx, sprint: sprint}
	_, err = tea.NewProgram(m, tea.WithContext(ctx), tea.WithInput(opts.In), tea.WithOutput(opts.Out),
		tea.WithColorProfile(profile), tea.WithoutSignalHandler(), tea.WithFPS(30)).Run()
	if ctx.Err() != nil {
		return Quit, nil
	}
	return m.exit, errors.Join(err, m.err)
}

// UseColor reports whether the user lets a terminal be coloured.
func UseColor() bool {
	return os.Getenv("NO_COLOR") == ""
}

const (
	refreshEvery = 250 * time.Millisecond
	// noticeRefreshes is for how many refreshes a notice stays.
	noticeRefreshes = 32
)

// model is the board, with at most one of a pager and a form over it.
type model struct {
	Options
	ctx    context.Context
	sprint view.Sprint
	// width leaves out a margin of one column on each side.
	width, height int

	// chosen is the lane under the cursor, once the user has moved that.
	chosen *backlog.StoryID
	// top is the first line of the lanes that is on the screen.
	top   int
	pager *pager
	form  *form

	refreshes   int
	notice      view.Line
	noticeUntil int

	dismissed bool
	exit      Exit
	err       error
}

type (
	refreshed struct {
		sprint view.Sprint
		err    error
	}
	dismissed struct{}
	// recorded is the outcome of a form.
	recorded struct {
		text string
		err  error
	}
)

func (m *model) Init() tea.Cmd {
	return tea.Batch(m.refresh(), func() tea.Msg {
		select {
		case <-m.Dismiss:
		case <-m.ctx.Done():
		}
		return dismissed{}
	})
}

func (m *model) refresh() tea.Cmd {
	return tea.Tick(refreshEvery, func(time.Time) tea.Msg {
		sprint, err := m.Source.Refresh(m.ctx)
		return refreshed{sprint, err}
	})
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := m.update(msg)
	if m.err != nil || m.exit != Dismissed || m.dismissed && m.form == nil {
		return m, tea.Quit
	}
	return m, cmd
}

func (m *model) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = max(msg.Width-2, 1), msg.Height
	case refreshed:
		m.err = msg.err
		if m.err != nil {
			return nil
		}
		m.sprint = msg.sprint
		m.refreshes++
		if m.form != nil && !m.form.sent && !m.form.applies(m.sprint) {
			m.form = nil
			m.notify(view.Plain, "That has been resolved in the meantime.")
		}
		return tea.Batch(m.refresh(), m.pager.load())
	case loaded:
		msg.pager.take(msg)
	case dismissed:
		m.dismissed = true
	case recorded:
		m.takeOutcome(msg)
	case tea.PasteMsg:
		if m.form != nil {
			m.form.insert(msg.Content)
		}
	case tea.KeyPressMsg:
		return m.press(msg)
	}
	return nil
}

// takeOutcome keeps a form that was refused open, and what was typed into it.
func (m *model) takeOutcome(outcome recorded) {
	if outcome.err != nil {
		m.form.sent, m.form.refusal = false, outcome.err.Error()
		return
	}
	m.form = nil
	m.notify(view.Good, outcome.text)
}

func (m *model) notify(tone view.Tone, text string) {
	m.notice, m.noticeUntil = view.Line{Tone: tone, Text: oneLine(text)}, m.refreshes+noticeRefreshes
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	switch name := key.String(); {
	case name == "ctrl+c":
		m.exit = Interrupted
	case name == "ctrl+z" && m.Driving:
		m.exit = Suspended
	case name == "ctrl+z":
		return tea.Suspend
	case name == "ctrl+l":
		return tea.ClearScreen
	case m.form != nil && m.form.sent:
	case m.form != nil && name == "esc":
		m.form = nil
	case m.form != nil:
		return m.form.press(key)
	case m.pager != nil && (name == "esc" || name == "q"):
		m.pager = nil
	case m.pager != nil:
		m.pager.press(name)
	default:
		return m.pressOnBoard(name)
	}
	return nil
}

func (m *model) pressOnBoard(key string) tea.Cmd {
	m.noticeUntil = 0
	switch key {
	case "q":
		m.exit = Quit
	case "enter", "t":
		m.pager = m.transcriptPager()
	case "d":
		m.pager = m.diffPager()
	case "l":
		m.pager = m.logPager()
	case "a":
		m.form = m.answerForm()
	case "y":
		m.form = m.approveForm()
	case "p":
		m.form = m.pauseForm()
	default:
		m.move(distance(key, m.height/2))
	}
	return m.pager.load()
}

// distance is how many lines down a key moves.
func distance(key string, page int) int {
	const far = 1 << 30
	return map[string]int{
		"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -page, "b": -page, "pgdown": page, "space": page,
		"home": -far, "g": -far, "end": far, "G": far,
	}[key]
}

func (m *model) View() tea.View {
	var lines []string
	switch {
	case m.height == 0:
	case m.form != nil:
		lines = m.form.draw(m.width, m.height)
	case m.pager != nil:
		lines = m.pager.draw(m.width, m.height)
	default:
		lines = m.draw()
	}
	lines = fill(lines, m.height)
	for i, line := range lines {
		lines[i] = " " + clip(line, m.width)
	}
	screen := tea.NewView(strings.Join(lines, "\n"))
	screen.AltScreen = true
	return screen
}
