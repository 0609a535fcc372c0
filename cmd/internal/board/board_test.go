package board

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/cmd/internal/view/viewtest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/overview"
	"github.com/scrum-cli/scrum/sprints/roles"
)

var styling = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// screen draws the board, which must fit, and send nothing but text and styles.
func screen(t *testing.T, m *model, width, height int) string {
	t.Helper()
	m.Update(tea.WindowSizeMsg{Width: width, Height: height})
	text := styling.ReplaceAllString(m.View().Content, "")
	if lipgloss.Width(text) > width || lipgloss.Height(text) != height {
		t.Fatalf("%dx%d does not hold:\n%s", width, height, text)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
		t.Fatalf("a control character is in %q", text)
	}
	return text
}

func press(m *model, code rune) tea.Cmd {
	key := tea.KeyPressMsg{Code: code}
	if unicode.IsPrint(code) {
		key.Text = string(code)
	}
	_, cmd := m.Update(key)
	return cmd
}

func TestBoardFitsAnyScreen(t *testing.T) {
	for sprint := range viewtest.Moments(t, 6) {
		m := &model{sprint: sprint}
		for _, size := range [][2]int{{80, 24}, {200, 60}, {40, 10}, {3, 1}} {
			screen(t, m, size[0], size[1])
			press(m, 'a')
			m.Update(tea.PasteMsg{Content: viewtest.HostileText})
			screen(t, m, size[0], size[1])
			press(m, tea.KeyEscape)
			m.pager = &pager{scroller: scroller{lines: view.Lines(view.Plain, "", viewtest.HostileText)}}
			press(m, 'n')
			screen(t, m, size[0], size[1])
			press(m, tea.KeyEscape)
		}
	}
}

func TestCursorReachesEveryLane(t *testing.T) {
	for sprint := range viewtest.Moments(t, 6) {
		m, seen := &model{sprint: sprint}, map[backlog.StoryID]bool{}
		screen(t, m, 80, 14)
		press(m, 'g')
		for range len(sprint.Lanes) + 1 {
			seen[m.current().ID] = true
			if text := screen(t, m, 80, 14); !regexp.MustCompile(`❯ . ` + regexp.QuoteMeta(string(m.current().ID))).MatchString(text) {
				t.Fatalf("%s is not under the cursor:\n%s", m.current().ID, text)
			}
			press(m, 'j')
		}
		if len(seen) != len(sprint.Lanes)+1 {
			t.Fatalf("the cursor met %d of %d lanes", len(seen), len(sprint.Lanes)+1)
		}
	}
}

func TestUnpricedSprintShowsItsTokens(t *testing.T) {
	m := &model{}
	m.sprint.State.Config.Budget = config.Budget{USD: 20, Tokens: 5_000_000}
	m.sprint.Spend = calls.Spend{Cost: calls.Cost{Tokens: 380_000}, Calls: 2, Unpriced: 2}
	if text := screen(t, m, 80, 24); !strings.Contains(text, "unpriced, 380k of 5000k tokens") || strings.Contains(text, "$0") {
		t.Errorf("want tokens, and no dollars:\n%s", text)
	}
}

func TestCallOnAFleetShowsItsWorkerAndSpend(t *testing.T) {
	agent := view.Agent{Call: overview.Call{Assignee: calls.Assignee{Role: roles.Critic}}, Latest: "Bash: make", Worker: "build-3", Spend: calls.Spend{Cost: calls.Cost{USD: 0.42}}}
	m := &model{sprint: view.Sprint{Own: view.Lane{Status: view.Working, Agents: []view.Agent{agent}}}}
	if text := screen(t, m, 160, 24); !strings.Contains(text, "on build-3 $0.42  Bash: make") {
		t.Errorf("want the worker, the spend and the activity:\n%s", text)
	}
}

func TestRefusedAnswerIsKept(t *testing.T) {
	question := view.Wait{Stop: sprints.Stop{Cause: sprints.CauseEscalated, Story: "US-1"}}
	var given []sprints.Answered
	m := &model{sprint: view.Sprint{Waits: []view.Wait{question}}}
	m.Steer.Answer = func(answer sprints.Answered) error {
		if given = append(given, answer); len(given) == 1 {
			return errors.New("the disk is full")
		}
		return nil
	}
	press(m, 'a')
	m.Update(tea.PasteMsg{Content: "one\rtwo"})
	press(m, tea.KeyDown)
	m.Update(press(m, tea.KeyEnter)())
	if text := screen(t, m, 80, 24); !strings.Contains(text, "the disk is full") || !strings.Contains(text, "one↵two") {
		t.Fatalf("want the error and the text:\n%s", text)
	}
	m.Update(press(m, tea.KeyEnter)())
	want := sprints.Answered{Story: "US-1", Choice: sprints.Retry, Text: "one\ntwo"}
	if !slices.Equal(given, []sprints.Answered{want, want}) || m.form != nil {
		t.Errorf("answered %+v, and the form is %v", given, m.form)
	}
}
