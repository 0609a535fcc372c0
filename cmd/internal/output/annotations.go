package output

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/check"
	"github.com/scrum-cli/scrum/cmd/internal/view"
)

// The levels of an annotation in GitHub Actions.
const (
	levelError   = "error"
	levelWarning = "warning"
	levelNotice  = "notice"
)

type annotation struct {
	level, title, message string
	path                  string
	line                  int
}

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// String returns the workflow command.
func (a annotation) String() string {
	properties := "title=" + escapeProperty.Replace(a.title)
	if a.path != "" {
		properties += ",file=" + escapeProperty.Replace(view.Visible(a.path))
	}
	if a.line > 0 {
		properties += fmt.Sprintf(",line=%d", a.line)
	}
	return fmt.Sprintf("::%s %s::%s", a.level, properties, escapeMessage.Replace(view.Visible(a.message)))
}

// StopCommands has GitHub Actions take what follows for text, until resume is called.
// A test's name or its output could otherwise be a workflow command.
func StopCommands(w io.Writer) (resume func()) {
	token := rand.Text()
	fmt.Fprintf(w, "::stop-commands::%s\n", token)
	return func() { fmt.Fprintf(w, "::%s::\n", token) }
}

// Annotate writes a verdict's findings as workflow commands of GitHub Actions.
func Annotate(w io.Writer, r check.Report) {
	for _, a := range annotations(r) {
		fmt.Fprintln(w, a)
	}
}

var testTitles = map[check.TestResult]string{
	check.Fails:        "This test fails",
	check.Hollow:       "This test passes when the new functions do nothing",
	check.PassesAnyway: "This test passes without the change too",
	check.Skipped:      "This test is skipped",
	check.NotRun:       "The checks never run this test",
}

// annotations starts with the verdict, since GitHub shows only a step's first ten of each level.
func annotations(r check.Report) (all []annotation) {
	if !r.OK {
		all = append(all, annotation{level: levelError, title: "scrum check", message: strings.TrimSpace(verdict(r) + "\n\n" + r.Reason)})
	}
	for _, test := range r.Tests {
		if title, found := testTitles[test.Result]; found {
			all = append(all, annotation{testLevel(r, test), title, test.Name, test.Path, test.Line})
		}
	}
	if r.Review != nil {
		for _, finding := range r.Review.Findings {
			level := levelWarning
			if finding.Severity.Blocks() {
				level = levelError
			}
			all = append(all, annotation{level, "A reviewer's finding: " + string(finding.Severity), describeFinding(finding), finding.Path, finding.Line})
		}
	}
	for _, suspicion := range r.Suspicions {
		all = append(all, annotation{levelWarning, "This line seems written for the tests", suspicion.Text, suspicion.Path, suspicion.Line})
	}
	if r.Probe != nil {
		for _, mutant := range r.Probe.Survivors() {
			all = append(all, annotation{levelWarning, "No test noticed when this line was broken", mutant.Change, mutant.Path, mutant.Line})
		}
	}
	for _, test := range r.ChangedTests {
		all = append(all, annotation{levelNotice, "An old test or check script changed", describeChangedTest(test), test.Path, 0})
	}
	return all
}

func testLevel(r check.Report, test check.Test) string {
	switch {
	case !r.OK && r.Fault != check.FaultReview:
		return levelError
	case test.Result == check.PassesAnyway:
		// Beside a test that proves the change, it may well guard what has to stay as it was.
		return levelNotice
	default:
		return levelWarning
	}
}
