package testreport

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"golang.org/x/text/encoding/unicode"

	"github.com/scrum-cli/scrum/ceremonies/job"
)

func sample(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, log, dir string, globs ...string) []string {
	t.Helper()
	report, err := Read("", write(t, t.TempDir(), "log", log), dir, globs, time.Now().Add(-time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, test := range report.Tests {
		lines = append(lines, fmt.Sprintf("%s|%s|%s", test.Suite, test.Name, test.Status))
	}
	slices.Sort(lines)
	return lines
}

func TestReadLog(t *testing.T) {
	node := []string{
		"group > deep|x|passed", "group|bad|failed", "group|inner|passed",
		"|adds # one|passed", "|fails|failed", "|lazy|broken", "|skipped|skipped",
		"|test/b.test.js|broken", "|test/c.test.mjs|broken", "|test/d.test.js|passed", "|todo|skipped", "|type|failed",
	}
	for name, tt := range map[string]struct {
		log  string
		want []string
	}{
		"go": {sample(t, "go.jsonl"), []string{
			"ex/a|TestA/x|failed", "ex/a|TestA/y|skipped", "ex/a|TestA|failed", "ex/a|TestP|failed",
			"ex/b||broken", "ex/c||broken", "ex/d|TestB|failed",
		}},
		"node":           {sample(t, "node.tap"), node},
		"node with CRLF": {strings.ReplaceAll(sample(t, "node.tap"), "\n", "\r\n"), node},
		"bare TAP": {"1..3\nok 1 one\nnot ok 2 two\n# why\nok 3 three # skip slow",
			[]string{"|one|passed", "|three|skipped", "|two|failed"}},
		"unclosed diagnostics": {"not ok 1 - a\n  ---\n  x: 1\nok 2 - b\n", []string{"|a|failed", "|b|passed"}},
		"tail of a long line":  {strings.Repeat("x", maxLine) + "ok 1 - a\nok 2 - b\n", []string{"|b|passed"}},
		"plain go test":        {"ok  \tex/a\t0.1s\nok then\n{\"level\":\"info\"}\n", nil},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tt.want, read(t, tt.log, "/project")); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestFailureOutlivesTheCap(t *testing.T) {
	got := read(t, strings.Repeat("ok 1 - a\n", maxTests+5)+"not ok 2 - b\n", t.TempDir())
	if len(got) != maxTests+1 || got[maxTests] != "|b|failed" {
		t.Errorf("got %d tests, ending in %q", len(got), got[len(got)-1])
	}
}

func TestReadJUnit(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "junit.xml", "\ufeff"+sample(t, "junit.xml"))
	write(t, dir, "core/target/surefire-reports/TEST-A.xml", `<testsuite><testcase classname="A" name="maven"/><testcase name="cut`)
	write(t, dir, "out/mine.xml", `<testcase classname="A" name="configured"/>`)
	write(t, dir, "elsewhere/junit.xml", `<testcase name="unlisted"/>`)
	stale := write(t, dir, "out/stale.xml", `<testcase name="stale"/>`)
	if err := os.Chtimes(stale, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"A|configured|passed", "A|maven|passed",
		"tests.test_calc|test_add[1-2]|passed", "tests.test_calc|test_div|failed",
		"tests.test_calc|test_later|skipped", "tests.test_calc|test_sub|failed", "|tests.test_new|broken",
	}
	if diff := cmp.Diff(want, read(t, "ok 1 - from the log\n", dir, "out/*.xml", "junit.xml")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReadJUnitInOtherEncodings(t *testing.T) {
	report := func(encoding, name string) string {
		return `<?xml version="1.0" encoding="` + encoding + `"?><testcase classname="A" name="` + name + `"/>`
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(report("UTF-16", "café"))
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{report("ISO-8859-1", "caf\xe9"), report("US-ASCII", "caf&#233;"), report("utf8", "café"), utf16} {
		dir := t.TempDir()
		write(t, dir, "junit.xml", content)
		if got := read(t, "", dir); !slices.Equal(got, []string{"A|café|passed"}) {
			t.Errorf("%q gives %q", content, got)
		}
	}
}

func TestCommand(t *testing.T) {
	for command, want := range map[string]string{
		"go test":                                                 "go test -json",
		"CGO_ENABLED=0 go test -count=1 ./...":                    "CGO_ENABLED=0 go test -json -count=1 ./...",
		"go vet ./... && go test -cover ./...":                    "go vet ./... && go test -json -cover ./...",
		"go test -run 'A|B' ./...":                                "go test -json -run 'A|B' ./...",
		"make -C a\n(cd a; go test); go test .":                   "make -C a\n(cd a; go test -json); go test -json .",
		"P=$(pwd) Q='a b' pytest -k 'n>1'":                        "P=$(pwd) Q='a b' pytest -k 'n>1' -rpfE",
		"cd api && .venv/bin/pytest -ra\n":                        "cd api && .venv/bin/pytest -ra -rpfE",
		`P="$PWD${P:+:$P}" uv run --with pytest python -m pytest`: `P="$PWD${P:+:$P}" uv run --with pytest python -m pytest -rpfE`,
	} {
		if got := Command(command); got != want {
			t.Errorf("Command(%q) = %q, want %q", command, got, want)
		}
	}
	for _, command := range []string{
		"go test -json ./...", "go test ./... | grep -v '^ok'", "go test ./... > out", "go test -C sub ./...",
		`test -n "$(cd x; go test .)"`, "cargo test", "echo go test", "make test",
		`echo "lint; go test next"`, "go test || true", "go test '", "pytest >log", "pytest &", "",
		"pytest | tee log", "pytest && make e2e", "pytest -- tests", "pytest # all", "sh -c 'python -m pytest -q'", "echo pytest",
	} {
		if got := Command(command); got != command {
			t.Errorf("Command(%q) = %q, want it unchanged", command, got)
		}
	}
}

func TestPlain(t *testing.T) {
	got := string(Plain([]byte("before\n" + sample(t, "go.jsonl"))))
	if !strings.HasPrefix(got, "before\n") || !strings.Contains(got, "undefined: X\n") || strings.Contains(got, `"Action"`) || strings.Contains(got, "--- PASS") || !strings.Contains(got, "--- FAIL") {
		t.Errorf("Plain gave:\n%s", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"go.jsonl", "node.tap", "junit.xml", "pytest.log"} {
		f.Add([]byte(sample(f, name)))
	}
	statuses := []job.TestStatus{job.TestPassed, job.TestFailed, job.TestSkipped, job.TestBroken}
	f.Fuzz(func(t *testing.T, data []byte) {
		var found collector
		readJUnit(&found, bytes.NewReader(data))
		if err := readLog(&found, bytes.NewReader(data), "/project", true); err != nil {
			t.Fatal(err)
		}
		for _, test := range found.tests {
			if max(len(test.Suite), len(test.Name)) > maxName || !utf8.ValidString(test.Suite+test.Name) || !slices.Contains(statuses, test.Status) {
				t.Errorf("malformed result %+v", test)
			}
		}
	})
}
