package shell_test

import (
	"fmt"
	"testing"

	"github.com/scrum-cli/scrum/internal/shell"
)

func TestWordLists(t *testing.T) {
	for script, want := range map[string]string{
		`a\ b "c $d/e" '$f' >log # g`: `[["a b" "c $/e" "$f"]]`,
		"sh <<END\na\nEND":            `[["sh" "<<" "a\n"]]`,
		`a "$(b c)" <d`:               `[["a" "$" "d"] ["b" "c"]]`,
		`x=a; y=(b)`:                  `[[":"] [":" "a"] [":"] [":"] ["b"]]`,
	} {
		lists, err := shell.WordLists(script)
		if got := fmt.Sprintf("%q", lists); err != nil || got != want {
			t.Errorf("%s: got %s, %v, want %s", script, got, err, want)
		}
	}
}

func TestQuote(t *testing.T) {
	for word, want := range map[string]string{"./a-1": "./a-1", "": "''", "a b": "'a b'", "it's!": `'it'\''s!'`, "~": "'~'"} {
		if got := shell.Quote(word); got != want {
			t.Errorf("Quote(%q) = %s, want %s", word, got, want)
		}
	}
}
