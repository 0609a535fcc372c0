package events

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTailHandlesEachWholeLineOnce(t *testing.T) {
	var got strings.Builder
	handle := func(line []byte) bool {
		got.Write(line)
		return string(line) != "last\n"
	}
	tail := Tail{Dir: t.TempDir(), Open: func(string) Handler { return handle }}
	for _, step := range []struct{ content, want string }{
		{"one\ntw", "one\n"},
		{"one\ntw", ""},
		{"one\ntwo\nthree\n", "two\nthree\n"},
		{"anew\n", "anew\n"},
		{"anew\nlast\nunwanted\n", "last\n"},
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
