package fleet

import (
	"testing"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/internal/jobtest"
)

func TestResultThatALaterAttemptHandsInIsToldOnce(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	whole := []transcript.Entry{{Kind: transcript.Said, Text: "reading"}, {Kind: transcript.Said, Text: "done"}}
	seen := readProgress(folder)
	for _, b := range []heartbeat{{Attempt: "1", Entries: whole[:1]}, {Attempt: "2"}, {Attempt: "1", Entries: whole}} {
		jobtest.Must(t, seen.take(b))
	}
	told, err := agents.Transcript(folder).Read()
	jobtest.Must(t, err)
	jobtest.Same(t, "the transcript", told, whole)
}
