package view

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/sprints/calls"
)

func TestPassageIsBriefUnlessFull(t *testing.T) {
	passage := Passage{
		Call: calls.Call{Result: calls.Result{Reply: calls.Reply{Outcome: calls.TimedOut, Detail: "silent\x1b[2J"}}},
		Entries: []transcript.Entry{
			{Kind: transcript.ToolCall, Tool: "Bash", Text: "go test"},
			{Kind: transcript.ToolResult, Text: strings.Repeat("ok\n", 9) + "FAIL"},
		},
	}
	want := []Line{
		{Action, "▸ Bash go test"},
		{Faint, "  │ ok"}, {Faint, "  │ ok"}, {Faint, "  │ ok"}, {Faint, "  ┆ 4 more lines"}, {Faint, "  │ ok"}, {Faint, "  │ ok"}, {Faint, "  │ FAIL"},
		{Bad, "✗ timed-out after 0s, unpriced"}, {Bad, "  silent^[[2J"},
	}
	if diff := cmp.Diff(want, passage.Lines(false)); diff != "" {
		t.Error(diff)
	}
	if full := passage.Lines(true); len(full) != 13 {
		t.Errorf("in full it is %v", full)
	}
}
