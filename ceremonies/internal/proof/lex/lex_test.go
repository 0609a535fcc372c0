package lex

import (
	"strings"
	"testing"
)

var cases = []struct{ path, source, tokens string }{
	{"a.go", "x := `a\n}` // (\n'\"' /* [ */", "x·:=·`a\n}`·'\"'"},
	{"a.js", "a / b / (/[/(]/g)", "a·/·b·/·(·/[/(]/g·)"},
	{"a.js", "if (a) /'/.test(`x${{}}y`)", "if·(·a·)·/'/·.·test·(·`x·${·{·}·}·y`·)"},
	{"a.tsx", "f(<p a='>'>it's {n}</p>, <T,>(x) => x! / 2)", "f·(·<p a='>'>it's ·{·n·}·</p>·,·<·T·,·>·(·x·)·=>·x·!·/·2·)"},
	{"a.svelte", "<script>a()</script>\n<p>(</p>", "<script>·a·(·)·</script>\n<p>(</p>"},
	{"a.py", "\uFEFFf\"{a[\"k\"]}\" # (\r\n'''\n('''", "f\"{a[\"k\"]}\"·'''\n('''"},
	{"a.rs", `&'a '(' r#"")"#`, `&·'·a·'('·r#"")"#`},
	{"a.sh", "cat $# <<EOF # (\nit's\nEOF\nx", "cat·$·#·<<·EOF·it's\nEOF\n·x"},
}

func TestScan(t *testing.T) {
	for _, tt := range cases {
		source := Scan(tt.path, []byte(tt.source))
		var texts []string
		for _, token := range source.Tokens {
			texts = append(texts, token.Text)
		}
		if got := strings.Join(texts, "·"); got != tt.tokens || source.Malformed {
			t.Errorf("%s: got %q, malformed %v, want %q", tt.path, got, source.Malformed, tt.tokens)
		}
	}
}

func TestMalformed(t *testing.T) {
	for _, source := range []string{"f(", "f(]", "'a\n'", "`a", "/* a", strings.Repeat("`${", 1000)} {
		if !Scan("a.js", []byte(source)).Malformed {
			t.Errorf("%q is taken for sound", source)
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, tt := range cases {
		f.Add(tt.path, tt.source)
	}
	f.Fuzz(func(t *testing.T, path, text string) {
		source, end := Scan(path, []byte(text)), 0
		for i, token := range source.Tokens {
			if token.Start < end || text[token.Start:token.End()] != token.Text || source.At(token.Pair).Pair != i {
				t.Fatalf("token %d is out of place: %+v", i, token)
			}
			end = token.End()
		}
	})
}
