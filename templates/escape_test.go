package templates

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

var shownAs = map[string]string{
	"`a<b>|c` and snake_case":          "<code>a&lt;b&gt;|c</code> and snake_case",
	"<img src=x> ![a](b) [c](d) &amp;": "&lt;img src=x&gt; ![a](b) [c](d) &amp;amp;",
	"# __init__ and *.go or *.md":      "# __init__ and *.go or *.md",
	"1. one\n\n> two":                  "1. one &gt; two",
	"``<b>`` and a lone `":             "``&lt;b&gt;`` and a lone `",
	"---":                              "---",
}

func asHTML(t *testing.T, markdown string) string {
	t.Helper()
	var out bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := github.Convert([]byte(markdown), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEscapedTextReadsAsWritten(t *testing.T) {
	t.Parallel()
	for text, want := range shownAs {
		if got := asHTML(t, "- "+escape(text)); !strings.Contains(got, "<li>"+want+"</li>") {
			t.Errorf("%q shows as %q, want %q", text, got, want)
		}
		if got := asHTML(t, "| a |\n|---|\n| "+escapeCell(text)+" |"); !strings.Contains(got, "<td>"+want+"</td>") {
			t.Errorf("%q shows in a table as %q, want %q", text, got, want)
		}
	}
}

func FuzzEscape(f *testing.F) {
	for text := range shownAs {
		f.Add(text)
	}
	f.Add("http://a.test/`<img src=x>` www.a.test/\\<b>")
	// A bare address becomes a link that shows where it leads.
	harmless := regexp.MustCompile(`</?code>|<a href="(?:https?://|ftp://|mailto:)[^"]*">|</a>`)
	f.Fuzz(func(t *testing.T, text string) {
		got := strings.TrimSuffix(strings.TrimPrefix(asHTML(t, "- "+escape(text)), "<ul>\n<li>"), "</li>\n</ul>\n")
		if strings.Contains(harmless.ReplaceAllString(got, ""), "<") {
			t.Errorf("%q shows as %q", text, got)
		}
	})
}
