package text_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/internal/text"
)

func TestPlain(t *testing.T) {
	for output, want := range map[string]string{
		"héllo\tworld\n":                         "héllo\tworld\n",
		"\x1b[1;31mFAIL\x1b[0m\x1b(B\r\n":        "FAIL\n",
		"\x1b]0;title\x07a":                      "a",
		"\x1b]8;;file:///x\x1b\\b\x1b]8;;\x1b\\": "b",
		"PASS \u202eLIAF\u202c \u2066שלום\u2069": "PASS LIAF שלום",
		"\x1b]0;cut short\nFAIL\n":               "\nFAIL\n",
		"\x1bPq#0;2\x1b\\✓ ok":                   "✓ ok",
		"10%\r100%\n":                            "10%\n100%\n",
		"a\x00b\xff\xfec\x1b":                    "ab?c",
	} {
		if got := text.Plain(output); got != want {
			t.Errorf("Plain(%q) = %q, want %q", output, got, want)
		}
	}
}

func FuzzPlain(f *testing.F) {
	f.Add("\x1b]0;✜ title\x07a\x1b[é\x1b\xff")
	f.Fuzz(func(t *testing.T, output string) {
		got := text.Plain(output)
		if len(got) > len(output) || !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\u009b\r") {
			t.Errorf("Plain(%q) = %q", output, got)
		}
	})
}
