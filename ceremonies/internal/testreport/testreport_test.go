package testreport

import (
	"bytes"
	"errors"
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
	"github.com/scrum-cli/scrum/internal/redact"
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

func reportOf(t *testing.T, run Run, log string) Report {
	t.Helper()
	run.HookDir, run.started = t.TempDir(), time.Now().Add(-time.Minute)
	report, err := run.Read(write(t, t.TempDir(), "log", log))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func read(t *testing.T, log, dir string, globs ...string) []string {
	t.Helper()
	report := reportOf(t, Run{Root: dir, JUnit: globs}, log)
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
		"cargo": {sample(t, "cargo.log"), []string{
			"api|from_outside|passed", "crates/a/src/lib.rs (doc)|one|passed", "my_lib::inner::tests|fails|failed", "my_lib::inner::tests|ignored|skipped",
			"my_lib::inner::tests|panics|passed", "my_lib::inner::tests|works|passed", "other|at_the_top|passed",
		}},
		"cargo with the tests' own output": {"     Running unittests src/lib.rs (target/debug/deps/a-0123456789abcdef)\nrunning 3 tests\n" +
			"test one ... hello\nok\ntest two ... hiok\nhotest three ... FAILED\nfailures:\n\nfailures:\n    three\n\ntest result: FAILED.\n",
			[]string{"a|one|passed", "a|three|failed", "a|two|passed"}},
		"TAP with times": {"ok 1 - a # time=1.5ms\n", []string{"|a|passed"}},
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

func TestMessages(t *testing.T) {
	const secret = "s3cr3t-0123456789abcdef"
	var secrets redact.Set
	secrets.Add(redact.Match{Name: "KEY", Value: secret})
	padding := strings.Repeat("x", maxMessage-10)
	for log, want := range map[string]string{
		"not ok 1 - a\n  ---\n  error: 'no'\n  ...\n":                                 "no",
		"not ok 1 - a\n  ---\n  error: |-\n    one\n\n    two\n  code: 'E'\n  ...\n":  "one two",
		"not ok 1 - a\n# in /project/a.sh\n":                                          "in a.sh",
		"not ok 1 - a\n# tests 1\n":                                                   "",
		"not ok 1 - a\n  ---\n  message: \"" + padding + " " + secret + "\"\n  ...\n": padding + " [redacted",
	} {
		tests := reportOf(t, Run{Root: "/project", Secrets: &secrets}, log).Tests
		if len(tests) != 1 || tests[0].Message != want {
			t.Errorf("%q gives %+v, want the message %q", log, tests, want)
		}
	}
}

func TestRecordsAreRedactedAndRemoved(t *testing.T) {
	var secrets redact.Set
	secrets.Add(redact.Match{Name: "KEY", Value: "s3cr3t-0123456789"})
	run := Run{Root: "/project", HookDir: t.TempDir(), Secrets: &secrets}
	records := write(t, run.HookDir, recordsFile, `{"Name":"a[s3cr3t-0123456789]","Status":"failed","Message":"Error: s3cr3t-0123456789"}`)
	report, err := run.Read(os.DevNull)
	want := []job.TestResult{{Name: "a[[redacted KEY]]", Status: job.TestFailed, Message: "Error: [redacted KEY]"}}
	if diff := cmp.Diff(want, report.Tests); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	if _, err := os.Stat(records); err == nil {
		t.Error("the records are still there")
	}
}

func TestJUnitFileAndMessage(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "spec/a_spec.rb", "")
	write(t, dir, "junit.xml", `<testcase name="a" file="./spec/a_spec.rb"><failure type="KeyError" message="no key"/></testcase>`+
		`<testcase name="b" file="gone.rb"><error>boom</error></testcase>`)
	want := []job.TestResult{
		{Name: "a", Status: job.TestFailed, File: "spec/a_spec.rb", Message: "KeyError: no key"},
		{Name: "b", Status: job.TestFailed, Message: "boom"},
	}
	if diff := cmp.Diff(want, reportOf(t, Run{Root: dir}, "").Tests); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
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

func TestPlain(t *testing.T) {
	got := string(Plain([]byte("before\n" + sample(t, "go.jsonl"))))
	if !strings.HasPrefix(got, "before\n") || !strings.Contains(got, "undefined: X\n") || strings.Contains(got, `"Action"`) || strings.Contains(got, "--- PASS") || !strings.Contains(got, "--- FAIL") {
		t.Errorf("Plain gave:\n%s", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"go.jsonl", "node.tap", "junit.xml", "cargo.log"} {
		f.Add([]byte(sample(f, name)))
	}
	f.Add([]byte(`{"Event":"begin"}` + "\n" + `{"Runner":"jest","File":"a.js","Name":"b","Status":"failed","Message":"Error: c"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		found := collector{root: "/project"}
		readJUnit(&found, bytes.NewReader(data))
		if err := errors.Join(readLog(&found, bytes.NewReader(data)), readRecords(&found, bytes.NewReader(data))); err != nil {
			t.Fatal(err)
		}
		for _, test := range found.tests {
			if max(len(test.Suite), len(test.Name)) > maxName || !utf8.ValidString(test.Suite+test.Name) || !slices.Contains(recordedStatuses, test.Status) ||
				len(test.Message) > maxMessage || test.File != "" && !filepath.IsLocal(test.File) {
				t.Errorf("malformed result %+v", test)
			}
		}
	})
}
