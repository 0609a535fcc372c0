package mutate

import (
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/gitops"
)

func added(path, content string) File {
	return File{Path: path, New: []byte(content), Hunks: []gitops.Hunk{{NewStart: 1, New: lines([]byte(content))}}}
}

func contents(mutants []Mutant) []string {
	var all []string
	for _, m := range mutants {
		all = append(all, string(m.Content()))
	}
	return all
}

func TestBreaksOneLine(t *testing.T) {
	for _, tt := range [][3]string{
		{"a.go", `x := "a == b" != s // c == d`, `x := "a == b" == s // c == d`},
		{"a.go", `return "http://" + host`, `return "xhttp://" + host`},
		{"a.ts", "const n: Array<number> = [42];\r\n", "const n: Array<number> = [0];\r\n"},
		{"a.py", "return a and b  # or not", "return a or b  # or not"},
		{"a.rs", "fn f<'a>(s: &'a str) -> bool { true }", "fn f<'a>(s: &'a str) -> bool { false }"},
		{"a.sh", `[ $# -eq 1 ] && x > out`, `[ $# -ne 1 ] && x > out`},
		{"a.sh", `echo $((a+b))`, `echo $((a-b))`},
		{"a.go", `if n > 9 { return errors.New("a == b") }`, `if n >= 9 { return errors.New("a == b") }`},
		{"a.js", "if (ready(1)) go()", "if (!ready(1)) go()"},
		{"a.py", "if a is not None:", "if a is None:"},
		{"a.vue", "<p v-if=\"a > b\"/>\n<script>\nf(a - b)\n</script>", "<p v-if=\"a > b\"/>\n<script>\nf(a + b)\n</script>"},
		{"a.svelte", "<script lang=\"ts\">\nf(a && b)\n</script>\n{a < b}", "<script lang=\"ts\">\nf(a || b)\n</script>\n{a < b}"},
		{"bin/a", "#!/usr/bin/env bash\necho hi\n", "#!/usr/bin/env bash\necho xhi\n"},
	} {
		if diff := cmp.Diff([]string{tt[2]}, contents(Choose([]File{added(tt[0], tt[1])}))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tt[1], diff)
		}
	}
}

func TestLeavesAlone(t *testing.T) {
	for _, file := range []File{
		added("a.go", "import (\n\t\"fmt\"\n)\n/*\na == b\n*/\nfor i < n {\n"),
		added("a.py", "\"\"\"\nTrue or 1\n\"\"\"\nfrom a import b\n"),
		added("a.sh", "# echo hi\ncat a > b && cd c\n"),
		added("clean.sh", "[ -n \"$dir\" ] || exit 1\nrm -rf \"$dir\"/*\n"),
		added("a.go", "var n = 0\nlog.Printf(\"%d\", n+1)\nn = f()\nreturn fmt.Errorf(\n\"%d\", n - 1)\n"),
		added("a.py", "msg = 'too many'\nraise Refused(msg, 2)\n"),
		added("a.ts", "type A =\n  | 1\n  | true\ninterface B { c: 2 }\nthrow new Error(`${a + 1}`)\n"),
		added("a.sh", "echo failed >&2\n"),
		added("a.json", `{"on": true}`),
		added("a.min.js", "a == b;"+strings.Repeat(" c;", maxLine)),
		{Path: "a.js", Old: []byte("f(1) // a\n"), New: []byte("  f(1) // b\n"),
			Hunks: []gitops.Hunk{{OldStart: 1, Old: []string{"f(1) // a\n"}, NewStart: 1, New: []string{"  f(1) // b\n"}}}},
	} {
		if got := Choose([]File{file}); len(got) > 0 {
			t.Errorf("%s: got %q", file.Path, contents(got))
		}
	}
}

func TestOrder(t *testing.T) {
	removal := File{Path: "undo.js", Old: []byte("a()\nb()\nc()\n"), New: []byte("a()\nc()\n"),
		Hunks: []gitops.Hunk{{OldStart: 2, Old: []string{"b()\n"}, NewStart: 1}}}
	mutants := Choose([]File{removal, added("literal.js", "f(1)\n"), added("a.js", "a < b\nc < d\n"), added("b.js", "a < b\n")})
	var got []string
	for _, m := range mutants {
		got = append(got, m.Path)
	}
	if want := []string{"a.js", "b.js", "a.js", "literal.js", "undo.js"}; !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	if undone := string(mutants[4].Content()); undone != string(removal.Old) {
		t.Errorf("undoing the removal gave %q", undone)
	}
}

func TestMutantsOfRealCodeParse(t *testing.T) {
	source, err := os.ReadFile("mutate.go")
	if err != nil {
		t.Fatal(err)
	}
	mutants := Choose([]File{added("mutate.go", string(source))})
	if len(mutants) < 10 {
		t.Fatalf("only %d mutants", len(mutants))
	}
	for _, m := range mutants {
		if _, err := parser.ParseFile(token.NewFileSet(), m.Path, m.Content(), 0); err != nil || slices.Equal(m.Content(), source) {
			t.Errorf("%s: %v", m.Change, err)
		}
	}
}
