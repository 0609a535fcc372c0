package history

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/sprints/stats"
)

func TestTroublesArePairedWithTheirToolCallsAndRedacted(t *testing.T) {
	t.Parallel()
	entries := []transcript.Entry{
		{Kind: transcript.Error, Text: "retry 1 after an API error"},
		{Kind: transcript.ToolCall, Tool: "Read", Text: "a.go"},
		{Kind: transcript.ToolCall, Tool: "Bash", Text: "login hunter2"},
		{Kind: transcript.ToolResult, Text: "package a"},
		{Kind: transcript.Error, Text: "hunter2 was refused"},
		{Kind: transcript.ToolCall, Tool: "Plan"},
		{Kind: transcript.Message, Text: "That tool prints nothing."},
		{Kind: transcript.Error, Text: "the stream broke"},
	}
	want := []stats.Failure{{Where: "7", What: "Bash login ***", Output: "*** was refused"}}
	if diff := cmp.Diff(want, toolFailures("7", slices.Values(entries), strings.NewReplacer("hunter2", "***").Replace)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
