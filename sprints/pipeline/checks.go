package pipeline

import "github.com/scrum-cli/scrum/sprints/config"

// CheckResult is how one check ended.
type CheckResult struct {
	config.Check
	// Exit is not 0 for a check that failed, timed out or was killed.
	Exit     int  `json:"exit"`
	TimedOut bool `json:"timed_out,omitempty"`
	// Flaky means that the check passed only when it was run again.
	Flaky bool `json:"flaky,omitempty"`
	// Output is a bounded excerpt of the file at Log.
	Output  string          `json:"output,omitempty"`
	Log     string          `json:"log,omitempty"`
	Elapsed config.Duration `json:"elapsed"`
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

// Passed reports whether checks ran and none failed.
func (rs CheckResults) Passed() bool {
	_, failed := rs.Failure()
	return len(rs) > 0 && !failed
}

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
