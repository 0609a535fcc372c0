// Package testreport reads the results of single tests from what test runners
// write: go test -json, pytest's summary, TAP and JUnit XML.
package testreport

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/text"
)

const (
	// maxTests bounds the tests that passed or were skipped, and again those
	// that did not, so that a failure is never crowded out.
	maxTests = 20_000
	maxName  = 300
	maxLine  = 64 << 10
)

// Report is what a run says of its single tests.
type Report struct {
	Tests []job.TestResult
	// Partial means that the first failure may have kept other tests from running.
	Partial bool
	// GoFailed are the functions of the Go tests that failed. Crashed means that
	// one took its package's remaining tests down with it.
	GoFailed []string
	Crashed  bool
}

// Read returns the single tests of a command that ran in dir and wrote the log.
// JUnit reports are looked for under junitGlobs and in the usual places, count
// only if written since the check began, and are preferred to the log. Output
// in no known format gives no tests and no error.
func Read(command, logPath, dir string, junitGlobs []string, since time.Time) (Report, error) {
	var inReports, inLog collector
	if err := readReports(&inReports, dir, junitGlobs, since); err != nil {
		return Report{}, fmt.Errorf("read JUnit reports: %w", err)
	}
	log, err := os.Open(logPath)
	if err != nil {
		return Report{}, fmt.Errorf("read test log: %w", err)
	}
	defer log.Close()
	if err := readLog(&inLog, log, dir, strings.HasSuffix(command, " "+pytestFlag)); err != nil {
		return Report{}, fmt.Errorf("read test log: %w", err)
	}
	report := Report{Tests: inLog.tests, Partial: inLog.partial || inReports.partial || stopsAtFailure(command) || runsPosttest(command, dir), GoFailed: inLog.goFailed, Crashed: inLog.crashed}
	if len(inReports.tests) > 0 {
		report.Tests = inReports.tests
	}
	return report, nil
}

// readLog offers every line to each format, as one command may run several runners.
// The summary of pytest counts only if it was asked to list the passes too.
func readLog(found *collector, log io.Reader, dir string, askedPytest bool) error {
	summary := newPytestReader(found)
	events := goReader{found: found, packages: map[string]*goPackage{}}
	tap := newTAPReader(found, dir)
	lines := bufio.NewReaderSize(log, maxLine)
	for midLine := false; ; {
		line, more, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			tap.end()
			return nil
		}
		if err != nil {
			return err
		}
		if !midLine && askedPytest {
			summary.read(string(line))
		}
		if !midLine && !events.read(line) {
			tap.read(string(line))
			found.partial = found.partial || tellsOfEarlyEnd(string(line), dir, len(found.tests) == 0)
		}
		midLine = more
	}
}

type collector struct {
	tests      []job.TestResult
	green, red int
	// These are as in Report.
	partial, crashed bool
	goFailed         []string
}

func (c *collector) add(suite, name string, status job.TestStatus) {
	count := &c.green
	if status.Red() {
		count = &c.red
	}
	if *count == maxTests {
		c.partial = c.partial || status.Red()
		return
	}
	*count++
	c.tests = append(c.tests, job.TestResult{Suite: clip(suite), Name: clip(name), Status: status})
}

func (c *collector) remove(suite, name string) {
	c.tests = slices.DeleteFunc(c.tests, func(test job.TestResult) bool { return test.Suite == suite && test.Name == name })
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
