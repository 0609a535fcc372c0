package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// MaxKnownFailures bounds Params.KnownFailures. A base with more is red.
const MaxKnownFailures = 1000

// Flakes names the tests that passed only when they were run again, or the
// check where its tests have no names.
func (m Mainline) Flakes() []string {
	var names []string
	for result := range m.passedChecks {
		switch {
		case !result.Flaky:
		case len(result.FailedTests) > 0:
			names = append(names, result.FailedTests...)
		default:
			names = append(names, "the check "+result.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ChecksCollide reports whether two runs of the checks have got in each other's way, so that they take turns.
func (m Mainline) ChecksCollide() bool {
	for result := range m.passedChecks {
		if result.Collided {
			return true
		}
	}
	return false
}

// passedChecks yields each check of each tree that has passed.
func (m Mainline) passedChecks(yield func(pipeline.CheckResult) bool) {
	for tree := m.green; tree != nil; tree = tree.before {
		for _, result := range tree.results {
			if !yield(result) {
				return
			}
		}
	}
}

// TestFix is a commit of the sprint branch on which known failures first passed.
type TestFix struct {
	Commit Hash
	Tests  []string
}

// TestFixes lists the landings that fixed known failures. One that was taken off the branch again fixes none.
func (s State) TestFixes() []TestFix {
	if len(s.KnownFailures) == 0 {
		return nil
	}
	var fixes []TestFix
	for _, merge := range s.History {
		if story := s.Story(merge.Story); story != nil && story.Dropped {
			continue
		}
		if results, _ := s.Green(merge.Product); len(results.FixedTests()) > 0 {
			fixes = append(fixes, TestFix{merge.Commit, results.FixedTests()})
		}
	}
	return fixes
}

// StillFailing lists the known failures that no landing has fixed.
func (s State) StillFailing() []string {
	failing := slices.Compact(slices.Clone(s.KnownFailures))
	for _, fix := range s.TestFixes() {
		failing = slices.DeleteFunc(failing, func(title string) bool { return slices.Contains(fix.Tests, title) })
	}
	return immutable.OrNil(failing)
}
