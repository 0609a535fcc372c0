package sprints

import (
	"slices"
	"time"
)

// CheckResult is how one check ended.
type CheckResult struct {
	Check
	// Exit is not 0 for a check that failed, timed out or was killed.
	Exit     int  `json:"exit"`
	TimedOut bool `json:"timed_out,omitempty"`
	// Flaky means that the check passed only when it was run again.
	Flaky bool `json:"flaky,omitempty"`
	// Output is a bounded excerpt of the file at Log.
	Output  string   `json:"output,omitempty"`
	Log     string   `json:"log,omitempty"`
	Elapsed Duration `json:"elapsed"`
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

func (rs CheckResults) elapsed() (sum Duration) {
	for _, result := range rs {
		sum += result.Elapsed
	}
	return sum
}

// bare returns the results without their output, and without the paths of their logs on one machine.
func (rs CheckResults) bare() CheckResults {
	var bare CheckResults
	for _, result := range rs {
		result.Output, result.Log = "", ""
		bare = append(bare, result)
	}
	return bare
}

// Checked is a run of the sprint's checks on a product tree.
type Checked struct {
	// Story is whom the run was for, if anyone.
	Story   StoryID      `json:"story,omitempty"`
	Product Hash         `json:"product"`
	Results CheckResults `json:"results"`
	Busy    Duration     `json:"busy,omitempty"`
}

func (f Checked) apply(s *State, _ time.Time) error {
	s.clock(f.Busy)
	complete := slices.EqualFunc(f.Results, s.Config.Checks, func(r CheckResult, c Check) bool { return r.Check == c })
	if (complete || s.Config.ChecksRemotely()) && f.Results.Passed() {
		s.green = &greenTree{f.Product, f.Results, s.green}
	}
	return nil
}

// Green returns the results of the checks on a product tree that has passed them all.
func (s State) Green(product Hash) (CheckResults, bool) {
	for tree := s.green; tree != nil; tree = tree.before {
		if tree.product == product {
			return tree.results, true
		}
	}
	return nil, false
}

// greenTree is a product tree that has passed. They form a list, which a new
// state extends without copying it.
type greenTree struct {
	product Hash
	results CheckResults
	before  *greenTree
}
