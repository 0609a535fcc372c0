package testreport

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/shell"
)

// These match the flags of go test that cannot follow a leading -json, or -skip.
var (
	rulesOutJSON = regexp.MustCompile(`^--?(json|c|C)\b`)
	rulesOutSkip = regexp.MustCompile(`^--?(skip|c|C)\b`)
)

// Command rewrites a test command so that it reports single tests, where that
// cannot change whether it passes: a plain go test gains -json, and a plain
// pytest a fuller summary. Any other command is returned as it is.
func Command(command string) string {
	trimmed := strings.TrimRight(command, " \t\r\n")
	if script, err := shell.Parse(trimmed); err == nil && endsInLonePytest(script, len(trimmed)) {
		return trimmed + " " + pytestFlag
	}
	return withGoTestFlag(command, "-json", rulesOutJSON)
}

// Skipping rewrites a plain go test so that it leaves out the tests of those
// names. Any other command is returned as it is.
func Skipping(command string, names []string) string {
	pattern := "^(" + strings.Join(immutable.Map(names, regexp.QuoteMeta), "|") + ")$"
	return withGoTestFlag(command, "-skip="+shell.Quote(pattern), rulesOutSkip)
}

func withGoTestFlag(command, flag string, rulesOut *regexp.Regexp) string {
	script, err := shell.Parse(command)
	if err != nil || !script.Simple {
		return command // Something else may read the output.
	}
	for _, c := range slices.Backward(script.Commands) {
		isGoTest := len(c.Args) >= 2 && c.Args[0] == "go" && c.Args[1] == "test"
		if isGoTest && !slices.ContainsFunc(c.Args, rulesOut.MatchString) {
			command = command[:c.Ends[1]] + " " + flag + command[c.Ends[1]:]
		}
	}
	return command
}

// Plain turns the events of go test -json back into the text that go test prints
// without the flag, which leaves out the tests that pass. Other lines stay as they are.
func Plain(output []byte) []byte {
	type test struct{ suite, name string }
	quiet := map[test]bool{}
	for line := range bytes.Lines(output) {
		if event, ok := parseEvent(line); ok && event.Test != "" && (event.Action == "pass" || event.Action == "skip") {
			quiet[test{event.Package, event.Test}] = true
		}
	}
	var text []byte
	for line := range bytes.Lines(output) {
		switch event, ok := parseEvent(line); {
		case !ok:
			text = append(text, line...)
		case !quiet[test{event.Package, event.Test}] && !strings.HasPrefix(event.Output, "=== "):
			text = append(text, event.Output...)
		}
	}
	return text
}

type goEvent struct {
	Action      string
	Package     string
	Test        string
	Output      string
	FailedBuild string
}

func parseEvent(line []byte) (goEvent, bool) {
	var event goEvent
	ok := bytes.HasPrefix(line, []byte(`{"`)) && json.Unmarshal(line, &event) == nil
	return event, ok && event.Action != ""
}

type goReader struct {
	found *collector
	// packages holds those that have begun and not ended.
	packages map[string]*goPackage
}

type goPackage struct {
	// running is the test that began last, if it has not ended.
	running string
	failed  bool
	// finished means that the tests came to their end, which they do not after a panic.
	finished bool
}

// read reports whether the line was an event.
func (r *goReader) read(line []byte) bool {
	event, ok := parseEvent(line)
	if !ok || event.Package == "" {
		return ok
	}
	pkg := r.packages[event.Package]
	if pkg == nil {
		pkg = &goPackage{}
		if len(r.packages) < maxTests {
			r.packages[event.Package] = pkg
		}
	}
	pkg.finished = pkg.finished || event.Test == "" && event.Output == "FAIL\n"
	if event.Test == "" {
		r.packageEvent(pkg, event)
	} else {
		r.testEvent(pkg, event)
	}
	return true
}

var goStatuses = map[string]job.TestStatus{"pass": job.TestPassed, "fail": job.TestFailed, "skip": job.TestSkipped}

func (r *goReader) testEvent(pkg *goPackage, event goEvent) {
	if event.Action == "run" {
		pkg.running = clip(event.Test)
	}
	if status, ended := goStatuses[event.Action]; ended {
		pkg.running = ""
		if status == job.TestFailed {
			pkg.failed = true
			r.failedIn(event.Test)
		}
		r.found.add(event.Package, event.Test, status)
	}
}

func (r *goReader) packageEvent(pkg *goPackage, event goEvent) {
	if _, ended := goStatuses[event.Action]; !ended {
		return
	}
	delete(r.packages, event.Package)
	switch {
	case event.FailedBuild != "":
		r.found.add(event.Package, "", job.TestBroken)
	case event.Action != "fail":
	case !pkg.failed || pkg.running != "" && !pkg.finished:
		// The process died: in a test if one was running, or else around them.
		r.found.add(event.Package, pkg.running, job.TestFailed)
		r.failedIn(pkg.running)
		r.found.crashed = true
	case !pkg.finished:
		r.found.crashed = true
	}
}

func (r *goReader) failedIn(test string) {
	function, _, _ := strings.Cut(clip(test), "/")
	if function != "" && len(r.found.goFailed) < maxTests && !slices.Contains(r.found.goFailed, function) {
		r.found.goFailed = append(r.found.goFailed, function)
	}
}
