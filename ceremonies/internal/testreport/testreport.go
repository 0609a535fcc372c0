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

// Read returns the single tests of a command that ran in dir and wrote the log.
// JUnit reports are looked for under junitGlobs and in the usual places, count
// only if written since the check began, and are preferred to the log. Output
// in no known format gives no tests and no error.
func Read(command, logPath, dir string, junitGlobs []string, since time.Time) ([]job.TestResult, error) {
	var found collector
	if err := readReports(&found, dir, junitGlobs, since); err != nil {
		return nil, fmt.Errorf("read JUnit reports: %w", err)
	}
	if len(found.tests) > 0 {
		return found.tests, nil
	}
	log, err := os.Open(logPath)
	if err != nil {
		return nil, fmt.Errorf("read test log: %w", err)
	}
	defer log.Close()
	if err := readLog(&found, log, dir, strings.HasSuffix(command, " "+pytestFlag)); err != nil {
		return nil, fmt.Errorf("read test log: %w", err)
	}
	return found.tests, nil
}

// readLog offers every line to each format, as one command may run several runners.
// The summary of pytest counts only if it was asked to list the passes too.
func readLog(found *collector, log io.Reader, dir string, askedPytest bool) error {
	summary := pytestReader{found: found, unbuilt: map[string]bool{}}
	events := goReader{found: found, packages: map[string]*goPackage{}}
	tap := newTAPReader(found, dir)
	lines := bufio.NewReaderSize(log, maxLine)
	for midLine := false; ; {
		line, more, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			tap.flush()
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
		}
		midLine = more
	}
}

type collector struct {
	tests      []job.TestResult
	green, red int
}

func (c *collector) add(suite, name string, status job.TestStatus) {
	count := &c.green
	if status.Red() {
		count = &c.red
	}
	if *count < maxTests {
		*count++
		c.tests = append(c.tests, job.TestResult{Suite: clip(suite), Name: clip(name), Status: status})
	}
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
