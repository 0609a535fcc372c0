package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// MaxKnownFailures bounds Params.KnownFailures. A base with more is red.
const MaxKnownFailures = 1000

// Flakes names the tests that passed only when they were run again, but for the Collisions.
func (m Mainline) Flakes() []string {
	return m.retried(func(cause pipeline.FlakeCause) bool { return cause != pipeline.Collision })
}

// Collisions names the tests that failed because another run was in their way.
func (m Mainline) Collisions() []string {
	return m.retried(func(cause pipeline.FlakeCause) bool { return cause == pipeline.Collision })
}

// ChecksCollide reports whether two runs of the checks have got in each other's way, so that they take turns.
func (m Mainline) ChecksCollide() bool { return len(m.Collisions()) > 0 }

func (m Mainline) retried(wanted func(pipeline.FlakeCause) bool) []string {
	var names []string
	for result := range m.passedChecks {
		if result.Flaky && wanted(result.FlakeCause) {
			names = append(names, result.Culprits()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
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

// testsSince are tests that fail, or pass, from a commit on.
type testsSince struct {
	commit Hash
	titles []string
}

func (t testsSince) has(title string) bool { return slices.Contains(t.titles, title) }

// addKnownFailures takes in the tests that fail on a later commit of the base.
func addKnownFailures(s *State, check BaseCheck) {
	if len(check.KnownFailures) > 0 {
		s.KnownFailures = slices.Sorted(slices.Values(slices.Concat(s.KnownFailures, check.KnownFailures)))
		s.laterFailures = immutable.Append(s.laterFailures, testsSince{check.Commit, check.KnownFailures})
	}
}

// fixes lists the landings on which known failures pass. One that was taken off the branch again fixes none.
func (s State) fixes() []testsSince {
	if len(s.KnownFailures) == 0 {
		return nil
	}
	var fixes []testsSince
	for _, merge := range s.History {
		if story := s.Story(merge.Story); story != nil && story.Dropped {
			continue
		}
		if results, _ := s.Green(merge.Product); len(results.FixedTests()) > 0 {
			fixes = append(fixes, testsSince{merge.Commit, results.FixedTests()})
		}
	}
	return fixes
}

// KnownFailuresOn lists the tests that may fail on a commit: those that fail on
// a base in its history, and that no landing there has fixed.
func (s State) KnownFailuresOn(inHistory func(Hash) (bool, error)) ([]string, error) {
	known := slices.Clone(s.KnownFailures)
	for _, later := range s.laterFailures {
		if merged, err := inHistory(later.commit); err != nil {
			return nil, err
		} else if !merged {
			known = slices.DeleteFunc(known, later.has)
		}
	}
	for _, fix := range s.fixes() {
		if !slices.ContainsFunc(known, fix.has) {
			continue
		}
		if fixed, err := inHistory(fix.commit); err != nil {
			return nil, err
		} else if fixed {
			known = slices.DeleteFunc(known, fix.has)
		}
	}
	return known, nil
}

// StillFailing lists the known failures that no landing has fixed.
func (s State) StillFailing() []string {
	failing, _ := s.KnownFailuresOn(func(Hash) (bool, error) { return true, nil })
	return immutable.OrNil(slices.Compact(failing))
}
