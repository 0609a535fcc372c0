package process_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/agents/process"
)

func excerpt(t *testing.T, text string, limit int) string {
	t.Helper()
	got, err := process.ExcerptOf(strings.NewReader(text), limit)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestExcerptCutsAtLinesAndCountsTheRest(t *testing.T) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "line %04d\n", i)
	}
	want := "line 0000\n[... 9940 bytes left out ...]\nline 0995\nline 0996\nline 0997\nline 0998\nline 0999\n"
	if got := excerpt(t, text.String(), 100); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestExcerptOfOneLongLineKeepsItsEnds(t *testing.T) {
	got := excerpt(t, "first"+strings.Repeat("é", 10_000)+"last\n", 200)
	if !strings.HasPrefix(got, "firsté") || !strings.HasSuffix(got, "élast\n") {
		t.Errorf("got %q", got)
	}
}

func TestExcerptIsBoundedPlainText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "word ", "\n", "\r\n", "世", "\xff", "\x1b[31m", "\x1b", "\x00"}
	for range 2000 {
		var text strings.Builder
		for range random.IntN(300) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		limit := 40 + random.IntN(400)
		got := excerpt(t, text.String(), limit)
		cut := strings.Contains(got, "left out")
		if len(got) > limit || !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\x00\r") || cut != (text.Len() > limit) {
			t.Fatalf("limit %d: %q gave %q", limit, text.String(), got)
		}
	}
}

func TestExcerptOfAHugeFile(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteAt([]byte("\nthe end\n"), 64<<30); err != nil {
		t.Fatal(err)
	}
	if got, err := process.Excerpt(file.Name(), 1000); err != nil || !strings.HasSuffix(got, "left out ...]\nthe end\n") {
		t.Errorf("got %q, %v", got, err)
	}
}
