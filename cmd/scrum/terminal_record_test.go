package main

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

const baseQuestion = "Start from this checkout"

// closedSprint returns a project whose first sprint has closed, and is not merged.
func closedSprint(t *testing.T) *stage {
	t.Helper()
	s := newStage(t, "review: lean")
	s.scrum(t, 0, "run", "--backlog", s.path("backlog.md"), "First")
	return s
}

func TestTerminalAsksWhichBaseIsMeant(t *testing.T) {
	t.Parallel()
	s := closedSprint(t)
	repo := s.path("repo")
	open := func(id string, args ...string) *terminal {
		return s.atTerminal(t, append([]string{"init", id}, args...)...)
	}
	wantBase := func(term *terminal, id, base string, questions int) {
		t.Helper()
		term.ends(0, "To begin: scrum start "+id)
		if got, want := gittest.Git(t, repo, "rev-parse", "sprint-"+id), gittest.Git(t, repo, "rev-parse", base); got != want {
			t.Errorf("%s starts from %s, want %s", id, got, base)
		}
		if screen := term.screen(); strings.Count(screen, baseQuestion) != questions || strings.Contains(screen, "The base lacks") {
			t.Errorf("want %d questions and no warning:\n%s", questions, screen)
		}
	}

	term := s.atTerminal(t, "run", "Second")
	term.expect("sprint-1 has closed, and is not merged into this checkout: First")
	term.reply(baseQuestion, "\x03")
	term.expect("No sprint was opened")
	term.ends(1, "cause=interrupted")
	if strings.Contains(term.screen(), "Running the checks") {
		t.Error("the checks ran before the answer")
	}

	wantBase(open("given", "--base", "sprint-1-first"), "given", "sprint-1-first", 0)
	wantBase(s.atTerminal(t, "fork", "given", "--new", "forked", "--goal", "More"), "forked", "sprint-1-first", 0)

	term = open("on-top")
	term.reply(baseQuestion, "perhaps\n")
	term.reply(baseQuestion, "s\n")
	wantBase(term, "on-top", "sprint-1-first", 2)

	term = open("beside")
	term.reply(baseQuestion, "\n")
	wantBase(term, "beside", "main", 1)
	wantBase(open("again"), "again", "main", 0)
}

func TestTerminalIsShownNoBinaryFile(t *testing.T) {
	t.Parallel()
	s := closedSprint(t)
	repo := s.path("repo")
	gittest.Git(t, repo, "checkout", "-q", "scrum/sprint-1-close")
	gittest.Write(t, repo, gittest.Files{"sprints/sprint-1/shot.png": "PNG\x00\x1b[2J"})
	gittest.Git(t, repo, "add", "sprints")
	gittest.Git(t, repo, "commit", "-qm", "Close sprint-1")
	gittest.Git(t, repo, "tag", "scrum/sprint-1-close-2")

	term := s.atTerminal(t, "show", "scrum/sprint-1-close-2", "shot.png")
	term.ends(1, "add `> shot.png` to the command")
	if strings.Contains(term.screen(), "PNG") {
		t.Errorf("the file reached the terminal: %q", term.screen())
	}
}
