package text_test

import (
	"testing"

	"github.com/scrum-cli/scrum/internal/text"
)

func TestCutsKeepCharactersWhole(t *testing.T) {
	for name, tt := range map[string]struct{ got, want string }{
		"head":            {text.Head("日本語", 7), "日本"},
		"tail":            {text.Tail("日本語", 7), "本語"},
		"short head":      {text.Head("日本語", 99), "日本語"},
		"short tail":      {text.Tail("日本語", 99), "日本語"},
		"truncated":       {text.Truncate("日本語", 2, "…"), "日…"},
		"exact width":     {text.Truncate("日本語", 3, "…"), "日本語"},
		"no room to mark": {text.Truncate("日本語", 0, "…"), "…"},
	} {
		if tt.got != tt.want {
			t.Errorf("%s: got %q, want %q", name, tt.got, tt.want)
		}
	}
}

func TestClip(t *testing.T) {
	for width, want := range map[int]string{-1: "…", 0: "…", 3: "語 …", 4: "語 ab"} {
		if got := text.Clip("語\n ab", width); got != want {
			t.Errorf("at %d: %q, want %q", width, got, want)
		}
	}
}
