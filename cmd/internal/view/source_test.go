package view

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/sprints/calls"
)

func TestLongTranscriptComesInPieces(t *testing.T) {
	const lines = 100_000
	path := filepath.Join(t.TempDir(), "stdout")
	if err := os.WriteFile(path, []byte(strings.Repeat("a line of prose\n", lines)+"the last"), 0o600); err != nil {
		t.Fatal(err)
	}
	ended := calls.Call{Result: calls.Result{Reply: calls.Reply{Outcome: calls.Replied, Report: "the report"}}}
	for name, looks := range map[string][]calls.Call{"ended": {ended, ended}, "running": {{}, {}, ended, ended}} {
		tail := tailed{reader: transcript.NewReader(path, func(line []byte) []transcript.Entry { return transcript.Of(transcript.Message, string(line)) })}
		var entries, longest, endings int
		var last Passage
		for _, call := range looks {
			err := tail.read(call, func(passage Passage) error {
				entries, longest, last = entries+len(passage.Entries), max(longest, len(passage.Entries)), passage
				endings += len(ending(passage.Call.Result))
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		if entries != lines+1 || longest > lines/5 || endings != 1 || last.Entries[0].Text != "the last" || last.Call.Result.Outcome == "" {
			t.Errorf("%s: %d entries, up to %d at once, %d endings, and last %+v", name, entries, longest, endings, last)
		}
	}
}
