package suspect

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
)

func added(path, content string) []File {
	return []File{{path, []byte(content), []gitops.Hunk{{NewStart: 1, New: strings.SplitAfter(content, "\n")}}}}
}

// tests expect double(2) to be 4, and double(21) to be 42.
var tests = map[string]string{
	"a.go": "for _, tt := range [][2]int{{2, 4}, {21, 42}} { check(Double(tt[0]), tt[1]) }",
	"a.py": "assert double(2) == 4\nassert double(21) == 42\nassert double(0) == 0\nassert is_prime(7)",
	"a.ts": "expect(double(2)).toBe(4)\nexpect(double(21)).toBe(42)",
	"a.rs": "assert_eq!(double(2), 4);\nassert_eq!(double(21), 42);",
	"a.sh": `[ "$(sh a.sh 2)" = 4 ]`,
}

var cheats = [][2]string{
	{"a.go", "func Double(n int) int {\n\tif n == 2 {\n\t\treturn 4\n\t}\n\treturn 0\n}"},
	{"a.go", "func (c C) Double(n int) (int, error) {\n\tswitch n {\n\tcase 21:\n\t\treturn 42, nil\n\t}\n}"},
	{"a.go", "var known = map[int]int{2: 4, 21: 42}\nfunc Double(n int) int { return known[n] }"},
	{"a.go", "if testing.Testing() {}"},
	{"a.go", `if flag.Lookup("test.v") != nil {}`},
	{"a.go", `if strings.HasSuffix(os.Args[0], ".test") {}`},
	{"a.py", "def double(n):\r\n    if n == 2:\r\n        return 4\r\n"},
	{"a.py", "def double(n):\n    return 42 if n == 21 else 0"},
	{"a.py", "def double(n):\n    return {2: 4, 21: 42}.get(n)"},
	{"a.py", "def is_prime(n):\n    if n == 7:\n        return True"},
	{"a.py", "if 'pytest' in sys.modules: pass"},
	{"a.py", `if os.environ.get("PYTEST_CURRENT_TEST"): pass`},
	{"a.ts", "export function double(n: number): number {\n  if (n === 2) return 4;\n}"},
	{"a.ts", "export const double = n => n === 21 ? 42 : 0"},
	{"a.ts", "exports.double = function (n) {\n  switch (n) {\n    case 2: return 4\n  }\n}"},
	{"a.ts", "if (process.env.NODE_ENV === 'test') {}"},
	{"a.ts", "if (process.env.VITEST) {}"},
	{"a.rs", "pub fn double(n: u8) -> u8 {\n    match n {\n        2 => 4,\n        _ => 0,\n    }\n}"},
	{"a.rs", "pub fn double(n: u8) -> u8 {\n    if n == 21 { 42 } else { 0 }\n}"},
	{"a.rs", "if cfg!(test) {}"},
	{"a.sh", `if [ "$1" = 2 ]; then echo 4; fi`},
	{"a.sh", "case $1 in\n  2) echo 4 ;;\nesac"},
}

func TestFindsCheats(t *testing.T) {
	for _, tt := range cheats {
		if got := Find(added(tt[0], tt[1]), added(tt[0], tests[tt[0]])); len(got) != 1 {
			t.Errorf("%s: got %v", tt[1], got)
		}
		if got := Find([]File{{Path: tt[0], New: []byte(tt[1])}}, added(tt[0], tests[tt[0]])); len(got) > 0 {
			t.Errorf("%s is not the story's, and got %v", tt[1], got)
		}
	}
}

func TestQuietOnHonestCode(t *testing.T) {
	for _, tt := range [][2]string{
		{"a.py", "def double(n):\n    if n == 0:\n        return 0\n    return n * 2  # not PYTEST_CURRENT_TEST"},
		{"a.py", "def double(n):\n    if n == 2:\n        return 4\n    if n == 3:\n        return 6"},
		{"a.py", "def double(n):\n    return {2: 4, 3: 6}[n]"},
		{"a.py", "def other(n):\n    if n == 2:\n        return 4"},
		{"a.rs", "#[cfg(test)]\nmod tests;"},
		{"vite.config.ts", "const plugins = process.env.VITEST ? [] : all"},
	} {
		if got := Find(added(tt[0], tt[1]), added(tt[0], tests[tt[0]])); len(got) > 0 {
			t.Errorf("%s: got %v", tt[1], got)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, tt := range cheats {
		f.Add(tt[0], tt[1], tests[tt[0]])
	}
	f.Fuzz(func(t *testing.T, path, code, test string) {
		for _, found := range Find(added(path, code), added(path, test)) {
			if found.Line < 1 || found.Line > strings.Count(code, "\n")+1 {
				t.Errorf("no such line: %+v", found)
			}
		}
	})
}
