package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

const (
	steadyGoal = "Print two things"
	steadyTag  = "scrum/sprint-1-close"
)

// steadyStage is a project whose agent is testdata/steady.sh.
func steadyStage(t *testing.T, config ...string) *stage {
	t.Helper()
	s := newStage(t, config...)
	steady, err := os.ReadFile("testdata/steady.sh")
	if err != nil {
		t.Fatal(err)
	}
	files := gittest.Files{"backlog.md": backlogOf("US-1", "US-2:US-1")}
	for role := range strings.FieldsSeq("product-owner tech-lead implementer verifier critic panel lean-panel sprint-auditor retro") {
		files[filepath.Join("agent", role)] = string(steady)
	}
	gittest.Write(t, s.dir, files)
	return s
}

// gitSays runs git in the project, and returns its trimmed output.
func (s *stage) gitSays(t *testing.T, args ...string) string {
	t.Helper()
	out, err := s.command("git", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// logged returns the lines of the agents' log, as words.
func (s *stage) logged(t *testing.T) [][]string {
	t.Helper()
	log, err := os.ReadFile(s.path("calls", "log"))
	if err != nil {
		t.Fatal(err)
	}
	var lines [][]string
	for line := range strings.Lines(string(log)) {
		lines = append(lines, strings.Fields(line))
	}
	return lines
}

// answered goes by the steady agent's own log. It returns the questions that
// were answered, and the calls that asked one of those again.
func (s *stage) answered(t *testing.T) (questions map[string]bool, repeats []string) {
	t.Helper()
	questions, asked := map[string]bool{}, map[string]string{}
	for _, line := range s.logged(t) {
		switch kind, call := line[0], line[1]; {
		case kind == "asked" && questions[line[2]]:
			repeats = append(repeats, call)
			fallthrough
		case kind == "asked":
			asked[call] = line[2]
		case kind == "end":
			questions[asked[call]] = true
		}
	}
	return questions, repeats
}

// landings lists the subjects of the commits on the sprint branch, oldest first.
func (s *stage) landings(t *testing.T) string {
	t.Helper()
	return s.gitSays(t, "log", "--reverse", "--format=%s", "main.."+steadyTag+"^")
}

// steadyLandings has US-1 twice, because the audit reopens it.
const steadyLandings = "Add US-1\nAdd US-2\nAdd US-1"

// checkWhole fails the test unless git finds the repository sound, and the
// closed sprint has left no worktree or story branch in it.
func (s *stage) checkWhole(t *testing.T) {
	t.Helper()
	if complaints := s.gitSays(t, "fsck", "--strict", "--no-dangling", "--no-progress"); complaints != "" {
		t.Errorf("git fsck:\n%s", complaints)
	}
	if worktrees, _ := filepath.Glob(s.path("home/scrum-worktrees/*/*/*")); len(worktrees) > 0 {
		t.Errorf("worktrees are left: %q", worktrees)
	}
	if branches := s.gitSays(t, "branch", "--format=%(refname:short)"); branches != "main\nsprint-1-print-two-things" {
		t.Errorf("the branches are:\n%s", branches)
	}
}
