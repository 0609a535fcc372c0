// Package testreport has test runners report their single tests and run chosen
// ones, wherever a command nests them. It reads go test and Cargo from the log,
// the runners of Node and Python through hooks, and any other by TAP or JUnit XML.
package testreport

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/redact"
	"github.com/scrum-cli/scrum/internal/text"
)

const (
	// maxTests bounds the tests that passed or were skipped, and again those
	// that did not, so that a failure is never crowded out.
	maxTests = 20_000
	maxName  = 300
	// A message is cut to maxMessage once it is free of secrets, which a cut would hide.
	maxMessage    = 300
	maxRawMessage = 8000
	maxLine       = 64 << 10
)

// Report is what a run says of its single tests.
type Report struct {
	Tests []job.TestResult
	// Partial means that the first failure may have kept other tests from
	// running, or that something besides the tests is seen to be wrong.
	Partial bool
	// GoFailed are the functions of the Go tests that failed. Crashed means that
	// one took its package's remaining tests down with it.
	GoFailed []string
	Crashed  bool
	// PlainLog, if set, is the log as it would be without the hooks.
	PlainLog []byte
}

// Read returns the single tests of a run that wrote the log, and removes its
// hooks. Output in no known format gives no tests and no error.
func (r *Run) Read(logPath string) (Report, error) {
	defer os.RemoveAll(r.HookDir) // The hooks' records may hold secrets.
	hooked, inLog, inReports := r.collector(), r.collector(), r.collector()
	if isFile(os.DirFS(r.HookDir), recordsFile) {
		if err := hooked.readFile(r.path(recordsFile), readRecords); err != nil {
			return Report{}, fmt.Errorf("read test results: %w", err)
		}
	}
	if err := inLog.readFile(logPath, readLog); err != nil {
		return Report{}, fmt.Errorf("read test log: %w", err)
	}
	if err := readReports(inReports, r.JUnit, r.started); err != nil {
		return Report{}, fmt.Errorf("read JUnit reports: %w", err)
	}
	locateGoTests(os.DirFS(r.Root), inLog.tests)
	tests := merge(slices.Concat(hooked.tests, inLog.tests), inReports.tests)
	if len(r.Only) > 0 {
		tests = r.dropUnchosen(tests)
	}
	partial := hooked.partial || inLog.partial || inReports.partial || stopsAtFailure(r.Command) || runsPosttest(r.Command, r.Root)
	return Report{Tests: tests, Partial: partial, GoFailed: inLog.goFailed, Crashed: inLog.crashed, PlainLog: inLog.plainLog}, nil
}

// merge lists each test once. A runner's own result is preferred to JUnit, and that to TAP.
func merge(tests, inReports []job.TestResult) []job.TestResult {
	type outcome struct {
		name string
		red  bool
	}
	var own, others []job.TestResult
	known := map[outcome]bool{}
	for _, test := range tests {
		if test.Runner == "" {
			others = append(others, test)
			continue
		}
		own = append(own, test)
		known[outcome{test.Name, test.Status.Red()}], known[outcome{test.File, test.Status.Red()}] = true, true
	}
	if len(inReports) > 0 {
		others = inReports
	}
	// These formats put what is around a test before its name.
	repeats := func(test job.TestResult) bool {
		for name, more := test.Name, true; more && name != ""; _, name, more = strings.Cut(name, " ") {
			if known[outcome{name, test.Status.Red()}] {
				return true
			}
		}
		return false
	}
	return append(own, slices.DeleteFunc(others, repeats)...)
}

func (c *collector) readFile(path string, read func(*collector, io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(c, file)
}

// readLog offers every line to each format, as one command may run several runners.
func readLog(found *collector, log io.Reader) error {
	events, tap, cargo := newGoReader(found), &tapReader{found: found}, newCargoReader(found, os.DirFS(found.root))
	err := eachLine(log, func(raw []byte) {
		if events.read(raw) {
			return
		}
		line := text.StripANSI(string(raw))
		tap.read(line)
		cargo.read(line)
		found.partial = found.partial || tellsOfEarlyEnd(line, found.root, len(found.tests) == 0)
	})
	events.end()
	tap.end()
	cargo.end()
	if events.hasEvents {
		found.plainLog = events.plain
	}
	return err
}

// eachLine passes on only the start of a line that is too long.
func eachLine(file io.Reader, read func(line []byte)) error {
	lines := bufio.NewReaderSize(file, maxLine)
	for midLine := false; ; {
		line, more, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if !midLine {
			read(line)
		}
		midLine = more
	}
}

type collector struct {
	// root is the worktree, whose path differs from one run to the next.
	root string
	// secrets may be nil.
	secrets    *redact.Set
	tests      []job.TestResult
	green, red int
	// These are as in Report.
	partial, crashed bool
	goFailed         []string
	plainLog         []byte
}

func (r *Run) collector() *collector { return &collector{root: r.Root, secrets: r.Secrets} }

func (c *collector) add(test job.TestResult) {
	count := &c.green
	if test.Status.Red() {
		count = &c.red
	} else {
		test.Message = ""
	}
	if *count == maxTests {
		c.partial = c.partial || test.Status.Red()
		return
	}
	*count++
	test.Suite, test.Name = clip(c.clean(test.Suite)), clip(c.clean(test.Name))
	if test.File = c.clean(test.File); !filepath.IsLocal(test.File) {
		test.File = ""
	}
	message := c.clean(text.StripANSI(text.Head(test.Message, maxRawMessage)))
	test.Message = strings.Clone(text.Head(text.OneLine(message), maxMessage))
	c.tests = append(c.tests, test)
}

// clean takes the secrets and the worktree's path out of what a runner wrote.
func (c *collector) clean(written string) string {
	if c.secrets != nil {
		written = c.secrets.Redact(written)
	}
	return strings.ReplaceAll(written, c.root+"/", "")
}

func clip(name string) string {
	return strings.Clone(text.Head(name, maxName))
}

var buildError = regexp.MustCompile(strings.Join([]string{
	`\[(build|setup) failed\]`,                                   // Go
	`Cannot find (module|package)|MODULE_NOT_FOUND|SyntaxError:`, // Node
	`does not provide an export named|error TS\d+|Failed to (load url|resolve import)`,
	`ModuleNotFoundError|ImportError|IndentationError|collection failure`, // Python
	`could not compile|error\[E\d+\]`,                                     // Rust
	`COMPILATION ERROR|Compilation failed|NoClassDefFoundError`,           // JVM
	`:\d+:\d+: (fatal )?error: |undefined reference to|No rule to make target`,
	`LoadError|error CS\d+|: [Ss]yntax error`,
}, "|"))

// IsBuildError reports whether a failure's text says that code did not compile or
// load, in the words of the common toolchains.
func IsBuildError(output string) bool {
	return buildError.MatchString(output)
}
