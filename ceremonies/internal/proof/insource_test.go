package proof

import "testing"

var rustFiles = map[string]struct{ above, tests, below string }{
	"a module":          {"fn a() {}\n", "#[cfg(test)]\nmod tests {\n    #[test]\n    fn b() {}\n}\n", "fn c() {}\n"},
	"a lone test":       {"", "#[ignore]\n#[tokio::test]\nasync fn b() { let _ = [0; 2]; }\n", "fn c() {}\n"},
	"an import":         {"fn a() {}\n", "#[cfg(test)]\nuse std::{fs, io};\n", "fn c() {}\n"},
	"brackets in text":  {"", "#[test]\nfn b<'a>() {\n    // }\n    f(\"}\\\"\", '}', r#\"\n}\"\"#, '\\'');\n}\n", "fn c() {}\n"},
	"Windows line ends": {"fn a() {}\r\n", "#[test]\r\nfn b() {\r\n}\r\n", "fn c() {}\r\n"},
	"no tests":          {"#[cfg(not(test))]\nfn a() {}\n", "", ""},
}

func TestSplitRust(t *testing.T) {
	for name, file := range rustFiles {
		code, tests := splitRust([]byte(file.above + file.tests + file.below))
		if string(code) != file.above+file.below || string(tests) != file.tests {
			t.Errorf("%s: got the code %q and the tests %q", name, code, tests)
		}
	}
}

func FuzzSplitRust(f *testing.F) {
	for _, file := range rustFiles {
		f.Add([]byte(file.above + file.tests + file.below))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		if code, tests := splitRust(source); len(code)+len(tests) != len(source) {
			t.Errorf("got the code %q and the tests %q", code, tests)
		}
	})
}
