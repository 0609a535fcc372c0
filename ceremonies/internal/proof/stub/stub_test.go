package stub

import (
	"slices"
	"strings"
	"testing"
)

func changed(path, before, after string) File { return File{path, []byte(before), []byte(after)} }

func added(path, content string) File { return File{Path: path, New: []byte(content)} }

var cases = []struct {
	name         string
	files        []File
	has, lacks   []string
	emptied      []string
	isIncomplete bool
}{
	{
		name:    "Go: zero values",
		files:   []File{added("a.go", "package a\n\nfunc First[T any](all []T) (T, bool) { return all[0], true }\n")},
		has:     []string{"func First[T any](all []T)  (_ T, _ bool) { return }"},
		emptied: []string{"First"},
	},
	{
		name: "Go: an old body with its import and helper",
		files: []File{changed("a.go",
			"package a\n\nimport \"strings\"\n\nfunc F(s string) string { return up(s) }\n\nfunc up(s string) string { return strings.ToUpper(s) }\n",
			"package a\n\nfunc F(s string, n int) string { return s[:n] }\n")},
		has: []string{"func F(s string, n int) string { return up(s) }", `import "strings"`, "func up("},
	},
	{
		name: "Python: generators, methods and docstrings",
		files: []File{added("a.py",
			"class A:\n    def __len__(self): return 7\n    async def each(self):\n        \"Doc.\"\n        yield 1\n\ndef double(n):\n    return n * 2\n")},
		has:     []string{"def __len__(self): return 0", "\"Doc.\"\n        return; yield", "def double(n):\n    return None"},
		emptied: []string{"A.__len__", "A.each", "double"},
	},
	{
		name: "Python: an old body with its import",
		files: []File{changed("a.py",
			"from m import a, b\n\ndef f(x):\n    return b(x)\n", "from m import a\n\ndef f(x, y=0):\n    return a(x, y)\n")},
		has: []string{"from m import a\nfrom m import b\n", "def f(x, y=0):\n    return b(x)"},
	},
	{
		name: "Python: an import under a condition",
		files: []File{changed("a.py",
			"import sys\nif sys.maxsize:\n    import m\n\ndef f():\n    return m.x\n", "import sys\n\ndef f():\n    return 1\n")},
		has: []string{"import sys\ntry: import m\nexcept ImportError: pass\n"},
	},
	{
		name:         "Python: a decorator runs as the file loads",
		files:        []File{added("a.py", "def logged(f):\n    return f\n\n@logged\ndef g():\n    return 1\n")},
		has:          []string{"return f"},
		emptied:      []string{"g"},
		isIncomplete: true,
	},
	{
		name:         "Python: a changed constant stays",
		files:        []File{changed("a.py", "LIMIT = 1\n", "LIMIT = 2\n\ndef f():\n    return LIMIT\n")},
		emptied:      []string{"f"},
		isIncomplete: true,
	},
	{
		name:         "Python: a renamed function keeps its body",
		files:        []File{changed("a.py", "def _f():\n    return 41\n", "def f():\n    return 41\n\ndef g():\n    return 2\n")},
		has:          []string{"return 41"},
		emptied:      []string{"g"},
		isIncomplete: true,
	},
	{
		name: "JavaScript: the forms of functions",
		files: []File{added("a.jsx", "const a = x => /}/.test(`${x}}`)\nexports.b = async function* () { yield 11 }\n"+
			"B.prototype.c = function () { return 12 }\nconst o = { d() { return 13 }, get e() { return <p>it's {14}</p> } }\n"+
			"class C extends B { constructor(n) { super(n, 15) }\n f = () => 16 }\n;(function () { function g() { return 17 } })()\n")},
		has:     []string{"const a = x => {}", "async function* () {}", "{ super(...arguments); }"},
		lacks:   []string{"1", "test"},
		emptied: []string{"a", "exports.b", "B.c", "o.d", "o.e", "C.constructor", "C.f", "(wrapper).g"},
	},
	{
		name: "TypeScript: types are no functions",
		files: []File{added("a.ts", "type F = () => { n: number }\nexport function f(a: string): F\n"+
			"export function f(a: unknown): F { return () => ({ n: 1 }) }\n")},
		has:     []string{"// @ts-nocheck\ntype F = () => { n: number }", "F { if (1 as number) return undefined as never;"},
		emptied: []string{"f"},
	},
	{
		name: "JavaScript: an old body with a deleted module",
		files: []File{
			changed("a.js", "const { up } = require('./up')\nexports.f = s => up(s)\n", "exports.f = s => s\n"),
			{Path: "up.js", Old: []byte("exports.up = s => s.toUpperCase()\n")},
		},
		has: []string{"const { up } = require('./up')", "s => up(s)", "toUpperCase"},
	},
	{
		name:         "Vue: the script alone",
		files:        []File{added("a.vue", "<template><p>it's</p></template>\n<script setup>\nfunction f() { return 1 }\n</script>\n")},
		has:          []string{"<p>it's</p>", "function f() {}"},
		emptied:      []string{"f"},
		isIncomplete: true,
	},
	{
		name:         "a file that is not understood",
		files:        []File{added("a.js", "function f() { return 1 }\n"), added("b.js", "function g() {\n")},
		lacks:        []string{"g()"},
		emptied:      []string{"f"},
		isIncomplete: true,
	},
}

func asOnWindows(content []byte) []byte {
	if content == nil {
		return nil
	}
	return []byte("\uFEFF" + strings.ReplaceAll(string(content), "\n", "\r\n"))
}

func TestBestVersion(t *testing.T) {
	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			var windows []File
			for _, file := range tt.files {
				windows = append(windows, File{file.Path, asOnWindows(file.Old), asOnWindows(file.New)})
			}
			for _, files := range [][]File{tt.files, windows} {
				versions := Versions(files)
				if len(versions) == 0 {
					t.Fatal("no version")
				}
				best, code := versions[0], ""
				for _, content := range best.Files {
					code += strings.ReplaceAll(string(content), "\r", "")
				}
				if !slices.Equal(best.Emptied, tt.emptied) || best.Complete == tt.isIncomplete {
					t.Errorf("emptied %q, complete %v", best.Emptied, best.Complete)
				}
				for _, text := range slices.Concat(tt.has, tt.lacks) {
					if want := slices.Contains(tt.has, text); strings.Contains(code, text) != want {
						t.Errorf("has %q should be %v in:\n%s", text, want, code)
					}
				}
			}
		})
	}
}

func TestFallbacks(t *testing.T) {
	versions := Versions([]File{changed("a.py", "def f():\n    return 1\n", "def f():\n    return g()\n\ndef g():\n    return 2\n")})
	if len(versions) != 3 || !slices.Equal(versions[1].Emptied, []string{"f", "g"}) || !versions[1].Complete || versions[2].Complete {
		t.Errorf("got %+v", versions)
	}
}

func TestNothingToEmpty(t *testing.T) {
	for _, file := range []File{
		added("a.go", "package a\n\ntype T struct{ N int }\n"),
		added("a.rs", "fn f() -> u8 { 1 }\n"),
		changed("a.py", "def f():\n    return 1\n", "def f():\n    \"Doc.\"\n    return 1  # one\n"),
	} {
		if got := Versions([]File{file}); len(got) > 0 {
			t.Errorf("%s: got %+v", file.Path, got)
		}
	}
}

func FuzzVersions(f *testing.F) {
	for _, tt := range cases {
		f.Add(tt.files[0].Path, tt.files[0].Old, tt.files[0].New)
	}
	f.Fuzz(func(t *testing.T, path string, before, after []byte) {
		if got := Versions([]File{{path, after, after}}); len(got) > 0 {
			t.Errorf("an unchanged file gave %+v", got)
		}
		Versions([]File{{path, before, after}})
	})
}
