package markdown_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/internal/markdown"
)

func TestLineMarks(t *testing.T) {
	for raw, want := range map[string]markdown.Line{
		"\t1) [x] ✔️ **a**":  {Text: "**a**", Indent: 4, Item: true, Checkbox: true, Ticked: true},
		"### [x] Task 1":     {Text: "Task 1", Heading: 3, Ticked: true},
		"- [~] a":            {Text: "a", Item: true, Checkbox: true},
		"> -\u00a0a\\_b":     {Text: "a_b", Item: true, Quoted: true},
		"## C# ##":           {Text: "C#", Heading: 2},
		"#17 is fixed":       {Text: "#17 is fixed"},
		"* * *":              {Rule: true},
		"-1 is not a bullet": {Text: "-1 is not a bullet"},
	} {
		want.Raw = raw
		if diff := cmp.Diff([]markdown.Line{want}, markdown.Read(raw+" \r\n").Lines); diff != "" {
			t.Error(diff)
		}
	}
}

// picture has a character for each line: c for code, a heading's level, or a dot.
func picture(d markdown.Document) string {
	var b strings.Builder
	for _, l := range d.Lines {
		if l.Code {
			b.WriteByte('c')
		} else {
			b.WriteByte(".123456"[l.Heading])
		}
	}
	return b.String()
}

func TestBlocks(t *testing.T) {
	for text, want := range map[string]string{
		"a\n===\n\nb\nc\n---":                     "1.....",
		"```\n# a\n\n\n\n```\n# b":                "cccccc1",
		"~~~~\n~~~\n~~~~\na":                      "ccc.",
		"```\n```\n```\n```\na":                   "cccc.",
		"- a\n  ```\n  b\n- c":                    ".cc.",
		"<!--\n# a\n-->\n<details>\n## b":         "ccc.2",
		"<!-- open\n## a":                         ".2",
		strings.Repeat("> - ", 5000) + "a\n\n# b": "..1",
	} {
		if got := picture(markdown.Read(text)); got != want {
			t.Errorf("Read(%.40q) is %s, want %s", text, got, want)
		}
	}
}

func TestSplitDropsEscapes(t *testing.T) {
	lines := markdown.Split("\x1b[2K\x1b[1m- a\x1b(B\x1b[m\n")
	if diff := cmp.Diff([]markdown.Line{{Raw: "- a", Text: "a", Item: true}}, lines); diff != "" {
		t.Error(diff)
	}
}

func TestUnwrap(t *testing.T) {
	d := markdown.Read("```markdown\n# a\n```go\n# b\n```\n# c\n```")
	if diff := cmp.Diff([]markdown.Fence{{First: 0, Last: 4, Closed: true, Markdown: true}, {First: 6, Last: 6}}, d.Fences); diff != "" {
		t.Fatal(diff)
	}
	if got := picture(d.Unwrap(d.Fences[0])); got != ".1ccc1." {
		t.Errorf("unwrapped, it is %s", got)
	}
}

func TestAfter(t *testing.T) {
	for text, want := range map[string]string{
		"**TAG:** `a`": "`a`", "**TAG: a** b": "a b", "__TAG__ — a_b": "a_b", "TAG - --force": "--force", "TAG: **/*.go": "**/*.go", "TAG. .env": ".env",
	} {
		if got := markdown.After(text, strings.Index(text, "TAG")+len("TAG")); got != want {
			t.Errorf("After(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCells(t *testing.T) {
	if got := markdown.Split(`| a \| b || c |`)[0].Cells(); !slices.Equal(got, []string{"a | b", "", "c"}) {
		t.Errorf("got %q", got)
	}
}
