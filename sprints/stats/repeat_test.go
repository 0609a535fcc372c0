package stats_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/stats"
)

func TestRepeats(t *testing.T) {
	t.Parallel()
	got := stats.Repeats([]stats.Failure{
		// One agent at work on one test.
		{Where: "1", What: "go test", Output: "--- FAIL: TestA (0.01s)"},
		{Where: "1", What: "go test", Output: "--- FAIL: TestA (0.02s)"},
		// Another test is another failure.
		{Where: "2", What: "go test", Output: "--- FAIL: TestB (0.01s)"},
		// One complaint, whatever the command and the numbers.
		{Where: "1", What: "pytest", Output: "Exit code 127\nsh: 1: pytest: not found\n"},
		{Where: "2", What: "cd a && pytest -q", Output: "Exit code 127\nsh: 3: pytest: not found\n"},
		{Where: "3", What: "pytest -x", Output: "sh: 1: pytest: not found"},
		// Without a complaint, only the same command is the same failure.
		{Where: "1", What: "grep a", Output: "Exit code 1"},
		{Where: "2", What: "grep b", Output: "Exit code 1"},
		{Where: "3", What: "grep b", Output: "Exit code 1"},
	})
	want := []sprints.Repeat{
		{Text: "pytest: sh: 1: pytest: not found", Count: 3, Where: []string{"1", "2", "3"}},
		{Text: "grep b: Exit code 1", Count: 2, Where: []string{"2", "3"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
