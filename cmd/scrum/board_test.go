package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// tmuxPath is looked up before the tests get a PATH of their own.
var tmuxPath, _ = exec.LookPath("tmux")

// pane is a shell in a tmux server of its own, which is a real terminal to test the board in.
type pane struct {
	t     *testing.T
	stage *stage
}

func (s *stage) inTmux(t *testing.T) pane {
	t.Helper()
	if tmuxPath == "" {
		t.Skip("tmux is not installed")
	}
	p := pane{t, s}
	p.tmux("-u", "-f", os.DevNull, "new-session", "-d", "-x", "80", "-y", "24", "-c", s.path("repo"), "env", "PS1=shell> ", "sh")
	t.Cleanup(func() {
		p.tmux("kill-server")
		if !eventually(func() bool { return len(s.survivors()) == 0 }) {
			t.Errorf("processes outlived their terminal: %q", s.survivors())
		}
	})
	p.shows("shell>")
	return p
}

func (p pane) tmux(args ...string) string {
	p.t.Helper()
	// A socket's path has to be short.
	cmd := p.stage.command(tmuxPath, append([]string{"-S", "tmux.socket"}, args...)...)
	cmd.Dir = p.stage.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (p pane) press(keys ...string) { p.t.Helper(); p.tmux(append([]string{"send-keys"}, keys...)...) }

// shows waits until the screen matches all the patterns at once.
func (p pane) shows(patterns ...string) {
	p.t.Helper()
	var screen, missing string
	if !eventually(func() bool {
		screen = p.tmux("capture-pane", "-p")
		for _, missing = range patterns {
			if !regexp.MustCompile("(?m)" + missing).MatchString(screen) {
				return false
			}
		}
		return true
	}) {
		p.t.Fatalf("the screen never matched %q:\n%s", missing, screen)
	}
}

// busyAndAsking has US-1 at work until the file "go" exists, and US-2 ask a question.
func busyAndAsking(t *testing.T) *stage {
	s := newStage(t)
	gittest.Write(t, s.dir, gittest.Files{
		"backlog.md":               backlogOf("US-1", "US-2"),
		"agent/implementer:US-1":   `build; commit; printf 'Reading \033]2;stolen\007\033[2Jthe schema\n'; await "$WORK/go"; claim`,
		"agent/implementer:US-2@1": "cost=1.5; say 'Which currency?' RESULT_implementer-US-2=BLOCKED",
	})
	return s
}

func TestBoardOfARunningSprint(t *testing.T) {
	t.Parallel()
	s := busyAndAsking(t)
	p := s.inTmux(t)
	p.press("scrum run --backlog ../backlog.md; echo exit $?", "Enter")
	p.shows(`sprint-1 .* running`, `\[waves\]`, `0/2 landed .* \$1.50 of \$20.00`, `US-1 Print US-1 .* implement +1 `,
		`└ implementer \w+ +Reading the schema$`, `\? US-2 Print US-2 +needs you +1 +\w+ +\$1.50$`, `US-2 story-blocked +Which currency\?`, `a answer`)
	if title := p.tmux("display-message", "-p", "#{pane_title}"); strings.Contains(title, "stolen") {
		t.Errorf("an agent set the terminal's title to %s", title)
	}
	if !strings.Contains(p.tmux("capture-pane", "-p", "-e"), "\x1b[36m") {
		t.Error("the board has no colour")
	}

	p.press("t")
	p.shows(`transcript +US-1`, `── US-1 implementer`, `^ Reading the schema`)
	p.press("q", "d")
	p.shows(`diff +US-1`, `not landed`, `^ \+echo "US-1"`)
	p.press("q", "l")
	p.shows(`log +Print US-1`, `US-2 +blocked \(story-blocked\)`)
	p.press("q")
	p.tmux("resize-window", "-x", "140", "-y", "30")
	p.shows(`COST +TIMELINE`, `^.{125,} running \w+$`)
	p.tmux("resize-window", "-x", "80", "-y", "24")
	p.shows(`COST$`)

	// The sprint comes to a stop while the answer is being written, and none of it is lost.
	p.press("a", "Use euroz", "BSpace")
	p.shows(`Which currency\?`, `❯ retry`, `> Use euro`)
	gittest.Write(t, s.dir, gittest.Files{"go": ""})
	if !eventually(func() bool { out, _ := s.scrum(t, 0, "status"); return strings.Contains(out, "is paused") }) {
		t.Fatal("the sprint never stopped")
	}
	p.press("s", "Enter")
	p.shows(`^RESULT_scrum=SPRINT_CLOSED N=1 stories=2/2`, `^exit 0$`)
	wantInPrompt(t, s, "implementer:US-2@2", "Use euros")
	if scrollback := p.tmux("capture-pane", "-p", "-S", "-"); !strings.Contains(scrollback, "US-1   landed as") {
		t.Errorf("the scrollback lacks the progress:\n%s", scrollback)
	}
}

func TestBoardGivesWayAndWatches(t *testing.T) {
	t.Parallel()
	s := busyAndAsking(t)
	p := s.inTmux(t)
	p.press("scrum run --backlog ../backlog.md; echo exit $?", "Enter")
	p.shows(`Reading the schema`, `needs you`)
	p.press("C-c")
	p.shows(`cause=interrupted`, `^exit 1$`)

	p.press("clear; scrum resume", "Enter")
	p.shows(`q hide`)
	p.press("q")
	p.shows(`The sprint goes on`)

	p.tmux("new-window", "-c", s.path("repo"), "env", "NO_COLOR=yes", "scrum", "watch")
	p.shows(`Reading the schema`, `q quit`)
	if screen := p.tmux("capture-pane", "-p", "-e"); regexp.MustCompile(`\x1b\[(\d+;)*3[0-8]`).MatchString(screen) {
		t.Errorf("colour despite NO_COLOR:\n%q", screen)
	}
	p.press("p")
	p.shows(`nothing new starts`)
	p.press("Enter")
	p.shows(`stopping`)
	gittest.Write(t, s.dir, gittest.Files{"go": ""})
	p.shows(`○ paused`, `└ scrum resume`)
	p.press("q")
	p.shows(`cause=paused`)
}

// A bare pseudo-terminal answers no query.
func TestBoardAtASilentTerminal(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.env = append(s.env, "TERM=xterm-256color")
	gittest.Write(t, s.dir, gittest.Files{"agent/product-owner@1": `await "$WORK/go"; say 'Which format?' RESULT_product-owner=NEEDS_CLARIFICATION`})

	term := s.atTerminal(t, "list")
	if term.ends(0, "no sprint yet"); strings.Contains(term.screen(), "\x1b") {
		t.Errorf("a command without a board sent %q", term.screen())
	}

	term = s.atTerminal(t, "--plan-only", "Export it")
	term.expect("[planning]")
	gittest.Write(t, s.dir, gittest.Files{"go": ""})
	term.reply("Your answer", "CSV\n")
	term.ends(0, "cause=paused")
	wantInPrompt(t, s, "product-owner@2", "CSV")
}

func TestBoardApproves(t *testing.T) {
	t.Parallel()
	s := newStage(t, "trust: L0")
	p := s.inTmux(t)
	before, _ := s.scrum(t, 1, "run", "--backlog", "../backlog.md")
	p.press("scrum watch", "Enter")
	p.shows(`approval-required`, `y approve`)
	p.press("y")
	p.shows(`❯ approve`)
	p.press("Enter")
	p.shows(`with your approval`, `To carry on: scrum resume`)
	if events, _ := s.scrum(t, 0, "events", "--json"); !regexp.MustCompile(`"actor":"user","type":"phase-moved".*"approved":true`).MatchString(events) {
		t.Errorf("no approval is recorded after:\n%s\n%s", before, events)
	}
}
