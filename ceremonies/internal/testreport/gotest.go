package testreport

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/shell"
)

// rulesOutJSON matches the flags of go test that cannot follow a leading -json.
var rulesOutJSON = regexp.MustCompile(`^--?(json|c|C)\b`)

// Command rewrites a test command so that it reports single tests, where that
// cannot change whether it passes: a plain go test gains -json, and a plain
// pytest a fuller summary. Any other command is returned as it is.
func Command(command string) string {
	trimmed := strings.TrimRight(command, " \t\r\n")
	script, err := shell.Parse(trimmed)
	if err != nil {
		return command
	}
	if endsInLonePytest(script, len(trimmed)) {
		return trimmed + " " + pytestFlag
	}
	if !script.Simple {
		return command // Something else may read the output.
	}
	for _, c := range slices.Backward(script.Commands) {
		isGoTest := len(c.Args) >= 2 && c.Args[0] == "go" && c.Args[1] == "test"
		if isGoTest && !slices.ContainsFunc(c.Args, rulesOutJSON.MatchString) {
			command = command[:c.Ends[1]] + " -json" + command[c.Ends[1]:]
		}
	}
	return command
}

// Plain turns the events of go test -json back into the text that they carry,
// and leaves other lines alone.
func Plain(output string) string {
	var text strings.Builder
	for line := range strings.Lines(output) {
		if event, ok := parseEvent([]byte(line)); ok {
			line = event.Output
		}
		text.WriteString(line)
	}
	return text.String()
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
		pkg.failed = pkg.failed || status == job.TestFailed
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
	case event.Action == "fail" && !pkg.failed:
		// The process died: in a test if one was running, or else around them.
		r.found.add(event.Package, pkg.running, job.TestFailed)
	}
}
