package templates_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

func hostileTexts() []string {
	pieces := []string{"`", "```", "````", "~~~", "\n", "\n", "\n\n\n", "\r", "\r\n", " ", "    ", "\t", "# Orders", "{{.}}", "-->", "語", "\x00", "\x1b[2J", "\u2028"}
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{strings.Repeat("`", 200_000), strings.Repeat("語\n```\n", 30_000)}
	for range 1000 {
		var hostile strings.Builder
		for range random.IntN(12) {
			hostile.WriteString(pieces[random.IntN(len(pieces))])
		}
		texts = append(texts, hostile.String())
	}
	return texts
}

func TestQuoteCannotBeEscaped(t *testing.T) {
	t.Parallel()
	set, err := templates.New(map[string]string{"documents/stories.md": "# Before\n\n\n{{quote .Sprint.Goal}}\n\n\n# After"})
	if err != nil {
		t.Fatal(err)
	}
	for _, hostile := range hostileTexts() {
		page, err := set.Document(templates.StoriesDocument, data.Page{Sprint: data.FromParams(sprints.Params{Goal: hostile})})
		if err != nil {
			t.Fatal(err)
		}
		root := goldmark.DefaultParser().Parse(text.NewReader([]byte(page)))
		if root.ChildCount() != 3 || root.FirstChild().NextSibling().Kind() != ast.KindFencedCodeBlock || root.LastChild().Kind() != ast.KindHeading {
			t.Fatalf("%.200q gets out of its fence: %.400q", hostile, page)
		}
		if len(hostile) < 1000 && !strings.Contains(page, strings.Trim(hostile, "\n")) {
			t.Fatalf("%q is altered in %q", hostile, page)
		}
	}
}

func quoted(t *testing.T, text string) string {
	t.Helper()
	set, err := templates.New(map[string]string{"documents/stories.md": "{{quote .Sprint.Goal}}"})
	if err != nil {
		t.Fatal(err)
	}
	page, err := set.Document(templates.StoriesDocument, data.Page{Sprint: data.FromParams(sprints.Params{Goal: text})})
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func TestADocumentHasNoBidiControls(t *testing.T) {
	t.Parallel()
	if got, want := quoted(t, "\u202eLIAF\n``\u2066`"), "````\nLIAF\n```\n````\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestQuoteKeepsBothEndsOfALongText(t *testing.T) {
	t.Parallel()
	page := quoted(t, "first"+strings.Repeat("語", 1<<20)+"last")
	if len(page) > 100<<10 || !utf8.ValidString(page) {
		t.Errorf("the quote has %d bytes, and is valid UTF-8: %t", len(page), utf8.ValidString(page))
	}
	for _, want := range []string{"first", "bytes left out]", "last"} {
		if !strings.Contains(page, want) {
			t.Errorf("the quote lacks %q", want)
		}
	}
}

func TestLineIsOneShortLine(t *testing.T) {
	t.Parallel()
	for _, hostile := range hostileTexts() {
		line := templates.Line(hostile)
		breaks := func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) && r != ' ' }
		if strings.ContainsFunc(line, breaks) || utf8.RuneCountInString(line) > 300 {
			t.Fatalf("%.200q becomes %q", hostile, line)
		}
	}
}
