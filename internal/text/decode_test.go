package text_test

import (
	"io"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/text"
)

func TestDecodeFilesAsPeopleSaveThem(t *testing.T) {
	for file, want := range map[string]struct{ decoded, normalized string }{
		"é\r\n":                        {"é\r\n", "é\n"},
		"\ufeffé":                      {"é", "é"},
		"\xff\xfe\xe9\x00\r\x00\n\x00": {"é\r\n", "é\n"},
		"\xfe\xff\x00\xe9":             {"é", "é"},
		"caf\xe9":                      {"caf\xe9", "caf\ufffd"},
	} {
		streamed, err := io.ReadAll(text.NewReader(strings.NewReader(file)))
		if got := text.Decode([]byte(file)); got != want.decoded || string(streamed) != got || err != nil {
			t.Errorf("%q decodes as %q, and as a stream %q, %v", file, got, streamed, err)
		}
		if got := text.Normalize([]byte(file)); got != want.normalized {
			t.Errorf("Normalize(%q) = %q", file, got)
		}
	}
}
