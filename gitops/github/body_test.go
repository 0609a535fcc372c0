package github

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestBodyIsCutByCharacters(t *testing.T) {
	full := strings.Repeat("é", maxBody)
	if asBody(full) != full {
		t.Error("text that fits was changed")
	}
	cut := asBody(full + "é")
	if count := utf8.RuneCountInString(cut); count != maxBody || !utf8.ValidString(cut) || !strings.HasSuffix(cut, "(cut short)") {
		t.Errorf("got %d characters that end in %q", count, cut[len(cut)-20:])
	}
}
