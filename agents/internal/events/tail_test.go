package events

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTailHandsOverEachWholeLineOnce(t *testing.T) {
	var got strings.Builder
	tail := Tail{Dir: t.TempDir(), Handle: func(line []byte) { got.Write(line) }}
	for _, step := range []struct{ content, want string }{
		{"one\ntw", "one\n"},
		{"one\ntw", ""},
		{"one\ntwo\nthree\n", "two\nthree\n"},
		{"anew\n", "anew\n"},
	} {
		if err := os.WriteFile(filepath.Join(tail.Dir, "log-1"), []byte(step.content), 0o600); err != nil {
			t.Fatal(err)
		}
		got.Reset()
		tail.Read("log-*")
		if got.String() != step.want {
			t.Errorf("with %q in the log: got %q, want %q", step.content, got.String(), step.want)
		}
	}
}
