package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// terminal is scrum at a pseudo-terminal, whose screen is kept in a file.
type terminal struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	file     string
	// read is how much of the screen the test has been through.
	read int
}

func (s *stage) atTerminal(t *testing.T, args ...string) *terminal {
	t.Helper()
	term := &terminal{t: t, cmd: s.command("scrum", args...), file: s.path("screen")}
	screen, err := os.Create(term.file)
	if err == nil {
		term.keyboard, err = pty.Start(term.cmd)
	}
	if err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(screen, term.keyboard) }()
	t.Cleanup(func() {
		if term.cmd.ProcessState == nil {
			_ = term.cmd.Process.Signal(syscall.SIGTERM)
			_ = term.cmd.Wait()
		}
		term.keyboard.Close()
		screen.Close()
		t.Logf("the screen:\n%s", term.screen())
	})
	return term
}

func (term *terminal) screen() string {
	text, _ := os.ReadFile(term.file)
	return string(text)
}

// expect waits for the texts to appear, each after the last.
func (term *terminal) expect(texts ...string) {
	term.t.Helper()
	for _, text := range texts {
		if !eventually(func() bool { return strings.Contains(term.screen()[term.read:], text) }) {
			term.t.Fatalf("%q never appeared", text)
		}
		term.read += strings.Index(term.screen()[term.read:], text) + len(text)
	}
}

// reply waits for a prompt, and presses the keys.
func (term *terminal) reply(prompt, keys string) {
	term.t.Helper()
	term.expect(prompt)
	if _, err := term.keyboard.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// ends waits for the last line, and the exit code.
func (term *terminal) ends(code int, lastLine string) {
	term.t.Helper()
	term.expect(lastLine)
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != code {
		term.t.Fatalf("%v, want exit status %d", err, code)
	}
}

func wantInPrompt(t *testing.T, s *stage, call, text string) {
	t.Helper()
	if prompt, err := os.ReadFile(s.path("calls", call)); !strings.Contains(string(prompt), text) {
		t.Errorf("the prompt of %s lacks %q (%v):\n%s", call, text, err, prompt)
	}
}

func TestTerminalAsksInPlace(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	gittest.Write(t, s.dir, gittest.Files{
		"agent/product-owner@1":   "say 'Which format?' RESULT_product-owner=NEEDS_CLARIFICATION",
		"agent/security-verifier": "say 'It can be injected.' 'RESULT_security-verifier=FAIL confidence=0.95'",
	})
	term := s.atTerminal(t, "Export it")

	term.expect("Which format?")
	term.reply("Your answer", "CSV, with semicolons\n")
	term.expect("stopped: panel-escalated", "It can be injected.", "accept", "retry", "drop")
	term.reply("Which?", "perhaps\n")
	term.reply("Which?", "a\n")
	term.reply("Anything to tell", "Its input is trusted\n")
	term.ends(0, "RESULT_scrum=SPRINT_CLOSED N=1 stories=1/1")

	wantInPrompt(t, s, "product-owner@2", "CSV, with semicolons")
	wantInPrompt(t, s, "sprint-auditor@1", "Its input is trusted")
}

func TestTerminalLeavesAQuestionForLater(t *testing.T) {
	t.Parallel()
	for name, keys := range map[string]string{"enter": "\n", "end of input": "\x04", "interrupt": "\x03"} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			gittest.Write(t, s.dir, gittest.Files{"agent/product-owner": "say 'Which format?' RESULT_product-owner=NEEDS_CLARIFICATION"})
			term := s.atTerminal(t, "Export it")
			term.reply("Your answer", keys)
			term.expect(`scrum answer "<text>"`)
			term.ends(1, "cause=needs-clarification")
			if stdout, stderr := s.scrum(t, 1, "resume"); !strings.Contains(stdout, "Which format?") || strings.Contains(stderr, "Your answer") {
				t.Errorf("without a terminal, want the question shown and not asked:\n%s%s", stderr, stdout)
			}
		})
	}
}

func TestTerminalAsksOnceAboutTheBudget(t *testing.T) {
	t.Parallel()
	const question = "Type a new budget"
	args := []string{"--plan-only", "--max-budget-usd", "6", "Print three things"}
	overBudget := func(t *testing.T) *stage {
		s := newStage(t)
		gittest.Write(t, s.dir, gittest.Files{"backlog.md": backlogOf("US-1", "US-2", "US-3")})
		return s
	}
	for _, c := range []struct {
		name, keys string
		code       int
		lastLine   string
		budget     string
	}{
		{"raise", "$30\n", 0, "cause=paused", "of $30.00"},
		{"keep", "\n", 0, "cause=paused", "of $6.00"},
		{"stop", "stop\n", 1, "cause=budget-exceeded", "of $6.00 for 1 agent call"},
	} {
		t.Run(c.name, func(t *testing.T) {
			term := overBudget(t).atTerminal(t, args...)
			term.expect("US-3", "Budget: $6.00")
			term.reply(question, c.keys)
			term.expect(c.budget)
			term.ends(c.code, c.lastLine)
			if n := strings.Count(term.screen(), question); n != 1 {
				t.Errorf("asked %d times", n)
			}
		})
	}
	t.Run("no terminal", func(t *testing.T) {
		_, stderr := overBudget(t).scrum(t, 0, args...)
		if strings.Contains(stderr, question) || !strings.Contains(stderr, "the stories that the budget covers") {
			t.Errorf("want a warning and no question:\n%s", stderr)
		}
	})
}
