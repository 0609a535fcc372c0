package fleet

import (
	"testing"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/internal/jobtest"
)

func TestResultOfALaterAttemptIsRelayedOnce(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	whole := []transcript.Entry{{Kind: transcript.Message, Text: "reading"}, {Kind: transcript.Message, Text: "done"}}
	seen := readProgress(folder)
	for _, b := range []heartbeat{{Attempt: "1", Entries: whole[:1]}, {Attempt: "2"}, {Attempt: "1", Entries: whole}} {
		jobtest.Must(t, seen.take(b))
	}
	told, err := agents.Transcript(folder).Read()
	jobtest.Must(t, err)
	jobtest.Same(t, "the transcript", told, whole)
}

func TestTranscriptGoesOnAfterAGap(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	var whole []transcript.Entry
	for _, text := range []string{"a", "b", "c", "d", "e"} {
		whole = append(whole, transcript.Of(transcript.Message, text)...)
	}
	told, reader := "", agents.Transcript(folder)
	for _, step := range []struct {
		from, to int
		want     string
	}{{0, 1, "a"}, {3, 4, "a!d"}, {3, 4, "a!d"}, {0, 5, "a!de!bc"}, {0, 5, "a!de!bc"}} {
		jobtest.Must(t, readProgress(folder).take(heartbeat{Attempt: "1", From: step.from, Entries: whole[step.from:step.to]}))
		news, err := reader.Read()
		jobtest.Must(t, err)
		for _, entry := range news {
			told += map[transcript.Kind]string{transcript.Message: entry.Text, transcript.Error: "!"}[entry.Kind]
		}
		jobtest.Same(t, "the transcript", told, step.want)
	}
}
