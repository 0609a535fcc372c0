package transcript_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/transcript"
)

// narrate reads "kind text", where the kind "piece" is a fragment and "|" a newline.
func narrate(line []byte) []transcript.Entry {
	kind, text, _ := strings.Cut(strings.TrimSuffix(string(line), "\n"), " ")
	return []transcript.Entry{{Kind: transcript.Kind(kind), Text: strings.ReplaceAll(text, "|", "\n"), Fragment: kind == "piece"}}
}

func TestReaderFollowsAGrowingFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "stdout")
	reader := transcript.NewReader(path, narrate)
	written := ""
	for _, step := range []struct {
		more string
		want []transcript.Entry
	}{
		{"", nil},
		{"did \x1b[31mma", nil},
		{"ke\nsaw \n", transcript.Of(transcript.ToolCall, "make")},
		{"did go\ndid go\nsaw \ndid go\n", append(transcript.Of(transcript.ToolCall, "go"), transcript.Of(transcript.ToolCall, "go")...)},
		{"piece It pa\npiece sses.|So\n", transcript.Of(transcript.Message, "It passes.")},
		{"piece  far.\ntrouble cut\npiece Bye", append(transcript.Of(transcript.Message, "So far."), transcript.Of(transcript.Error, "cut")...)},
	} {
		if written += step.more; written != "" {
			if err := os.WriteFile(path, []byte(written), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got, err := reader.Read()
		if diff := cmp.Diff(step.want, got); err != nil || diff != "" {
			t.Errorf("after %q: %v (-want +got):\n%s", step.more, err, diff)
		}
	}
	if diff := cmp.Diff(transcript.Of(transcript.Message, "Bye"), reader.Rest()); diff != "" {
		t.Errorf("the rest (-want +got):\n%s", diff)
	}
}

func TestAllHoldsOnlyAPieceAtATime(t *testing.T) {
	const lines = 100_000
	path := filepath.Join(t.TempDir(), "stdout")
	if err := os.WriteFile(path, []byte(strings.Repeat("said early\n", lines-1)+"said last"), 0o600); err != nil {
		t.Fatal(err)
	}
	read, given, ahead := 0, 0, 0
	var last transcript.Entry
	for last = range transcript.NewReader(path, func(line []byte) []transcript.Entry {
		read++
		return narrate(line)
	}).All() {
		given++
		ahead = max(ahead, read-given)
	}
	if given != lines || last.Text != "last" || ahead > lines/5 {
		t.Errorf("got %d entries, the last %q, and up to %d were held", given, last.Text, ahead)
	}
}

func TestLatestReadsOnlyTheEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "stdout")
	if err := os.WriteFile(path, []byte(strings.Repeat("said early\n", 200_000)+"did make test\nsaw ok\nsaid half a li"), 0o600); err != nil {
		t.Fatal(err)
	}
	lines := 0
	got, ok := transcript.NewReader(path, func(line []byte) []transcript.Entry {
		lines++
		return narrate(line)
	}).Latest()
	if !ok || got.Line(6) != "make …" || lines > 20_000 {
		t.Errorf("got %+v, %t from %d lines", got, ok, lines)
	}
}

func TestPiecesFollowALongTranscript(t *testing.T) {
	path := filepath.Join(t.TempDir(), "stdout")
	const lines = 100_000
	if err := os.WriteFile(path, []byte(strings.Repeat("a line\n", lines)+"unfinished"), 0o600); err != nil {
		t.Fatal(err)
	}
	said := func(line []byte) []transcript.Entry { return transcript.Of(transcript.Message, string(line)) }
	reader, total := transcript.NewReader(path, said), 0
	for entries, err := range reader.Chunks() {
		if err != nil || len(entries) > lines/2 {
			t.Fatalf("a piece has %d entries: %v", len(entries), err)
		}
		total += len(entries)
	}
	if rest := reader.Rest(); total != lines || len(rest) != 1 {
		t.Errorf("read %d entries, and then %v", total, rest)
	}

	var failure error
	for _, failure = range transcript.NewReader(t.TempDir(), said).Chunks() {
		t.Log(failure)
	}
	if failure == nil {
		t.Error("a directory reads as a transcript")
	}
}
