package pipeline

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
)

// CheckResult is how one check ended.
type CheckResult struct {
	config.Check
	// Exit is not 0 for a check that failed, timed out or was killed. It is 0
	// where only known failures made the command fail.
	Exit     int  `json:"exit"`
	TimedOut bool `json:"timed_out,omitempty"`
	// Flaky means that the check passed only when it was run again.
	Flaky bool `json:"flaky,omitempty"`
	// FlakeCause is set where a flaky check is known not to be the story's fault.
	FlakeCause FlakeCause `json:"flake_cause,omitempty"`
	// FailedTests names the first of the tests that failed it, or that made it flaky.
	FailedTests []string `json:"failed_tests,omitempty"`
	// KnownFailures counts the tests that failed as they do on the base, and
	// FixedTests names those of the base's failures that passed.
	KnownFailures int      `json:"known_failures,omitempty"`
	FixedTests    []string `json:"fixed_tests,omitempty"`
	// Output is a bounded excerpt of the file at Log.
	Output  string          `json:"output,omitempty"`
	Log     string          `json:"log,omitempty"`
	Elapsed config.Duration `json:"elapsed"`
}

// FlakeCause says why a check failed before it passed.
type FlakeCause string

// The causes.
const (
	// OldTest is a test that the story did not touch.
	OldTest FlakeCause = "old-test"
	// Collision is another run of the tests, as on the same port or database.
	Collision FlakeCause = "collision"
)

// MaxFailedTests bounds a result's FailedTests.
const MaxFailedTests = 20

// Culprits names what failed: the tests, or the check where they have no names.
func (c CheckResult) Culprits() []string {
	if len(c.FailedTests) > 0 {
		return c.FailedTests
	}
	return []string{"the check " + c.Name}
}

// CheckResults are the checks that ran on one tree, in order.
type CheckResults []CheckResult

// Failure returns the check that failed, if one did.
func (rs CheckResults) Failure() (CheckResult, bool) {
	for _, r := range rs {
		if r.Exit != 0 {
			return r, true
		}
	}
	return CheckResult{}, false
}

// Named returns the result of the check of that name.
func (rs CheckResults) Named(name string) (CheckResult, bool) {
	if i := slices.IndexFunc(rs, func(r CheckResult) bool { return r.Name == name }); i >= 0 {
		return rs[i], true
	}
	return CheckResult{}, false
}

// Passed reports whether checks ran and none failed.
func (rs CheckResults) Passed() bool {
	_, failed := rs.Failure()
	return len(rs) > 0 && !failed
}

// FixedTests lists the known failures that passed.
func (rs CheckResults) FixedTests() (titles []string) {
	for _, result := range rs {
		titles = append(titles, result.FixedTests...)
	}
	return titles
}

// ProvedFixes lists those of the FixedTests that a proof credits. The proof may be nil.
func (rs CheckResults) ProvedFixes(proof *Proof) []string {
	return slices.DeleteFunc(rs.FixedTests(), func(title string) bool { return proof == nil || !slices.Contains(proof.RedToGreen, title) })
}

// Elapsed sums the times of the checks.
func (rs CheckResults) Elapsed() (sum config.Duration) {
	for _, result := range rs {
		sum += result.Elapsed
	}
	return sum
}

// Bare returns the results without their output, and without the paths of their logs on one machine.
func (rs CheckResults) Bare() CheckResults {
	var bare CheckResults
	for _, result := range rs {
		result.Output, result.Log = "", ""
		bare = append(bare, result)
	}
	return bare
}

var complaint = regexp.MustCompile(`(?i)\b(?:fail(?:ed|ure)?|\w*error|panic|fatal|\w*exception|denied|refused|not found|no such|cannot|can't|unable|undefined|not ok)\b`)

// Complaint picks the line of some output that best says what went wrong: the
// first with a word such as "failed", or, if none is found, the last.
func Complaint(output string) (line string, found bool) {
	last := ""
	for line := range strings.Lines(output) {
		line = text.OneLine(line)
		if complaint.MatchString(line) {
			return line, true
		}
		if line != "" && !strings.HasPrefix(line, "```") {
			last = line
		}
	}
	return last, false
}

// Rejection is what a failed check sends its story back with.
func (c CheckResult) Rejection(step Step, reason string) Rejection {
	line, _ := Complaint(c.Command + "\n" + c.Output)
	return Rejection{Step: step, Reason: reason, Complaint: line}
}
