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
		{Kind: transcript.Trouble, Text: "retry 1 after an API error"},
		{Kind: transcript.Did, Tool: "Read", Text: "a.go"},
		{Kind: transcript.Did, Tool: "Bash", Text: "login hunter2"},
		{Kind: transcript.Saw, Text: "package a"},
		{Kind: transcript.Trouble, Text: "hunter2 was refused"},
		{Kind: transcript.Did, Tool: "Plan"},
		{Kind: transcript.Said, Text: "That tool prints nothing."},
		{Kind: transcript.Trouble, Text: "the stream broke"},
	}
	want := []stats.Failure{{Where: "7", What: "Bash login ***", Output: "*** was refused"}}
	if diff := cmp.Diff(want, troubles("7", slices.Values(entries), strings.NewReplacer("hunter2", "***").Replace)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
