package pipeline

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// NamedTest is an implementer's word that a test covers a criterion.
type NamedTest struct {
	Criterion backlog.CriterionID `json:"criterion"`
	Test      string              `json:"test"`
}

// CriterionTest is what the program saw of a named test, without the story's code and with it.
type CriterionTest struct {
	NamedTest
	Before TestOutcome `json:"before"`
	After  TestOutcome `json:"after"`
}

// Proves reports whether the test was seen to fail without the story's code, and to pass with it.
func (c CriterionTest) Proves() bool { return c.Before == OutcomeFailed && c.After == OutcomePassed }

// Passes reports whether the test, or else its whole suite, was seen to pass with the story's code.
func (c CriterionTest) Passes() bool {
	return c.After == OutcomePassed || c.After == OutcomeSuitePassed
}

// Outcomes returns the two outcomes in words.
func (c CriterionTest) Outcomes() string {
	return c.Before.Describe() + " before and " + c.After.Describe() + " after"
}

// NamedTests lists the tests that a proof measured. A nil proof has none.
func (p *Proof) NamedTests() []NamedTest {
	if p == nil {
		return nil
	}
	return immutable.Map(p.Criteria, func(test CriterionTest) NamedTest { return test.NamedTest })
}

// Measured returns what the proof saw of a test, which may be nothing.
func (p *Proof) Measured(named NamedTest) CriterionTest {
	if i := slices.Index(p.NamedTests(), named); i >= 0 {
		return p.Criteria[i]
	}
	return CriterionTest{NamedTest: named, Before: OutcomeNotTried, After: OutcomeNotTried}
}

// FailedWithoutCode reports whether any test was seen to fail without the story's code, owed or not.
func (p *Proof) FailedWithoutCode() bool {
	return p != nil && (p.Strength.Shown() || slices.ContainsFunc(p.Criteria, func(test CriterionTest) bool { return test.Standing() != Unproved }))
}

// Standing says how much a test shows of its criterion.
type Standing string

// The standings.
const (
	Proved Standing = "proved"
	// WeaklyProved means that without the story's code the test did not load, or that only its suite is known to fail.
	WeaklyProved Standing = "weakly proved"
	Unproved     Standing = "unproved"
)

// Standing grades the test's two outcomes.
func (c CriterionTest) Standing() Standing {
	switch {
	case c.Proves():
		return Proved
	case c.Passes() && (c.Before == OutcomeFailed || c.Before == OutcomeBroken || c.Before == OutcomeSuiteFailed):
		return WeaklyProved
	default:
		return Unproved
	}
}

// Upholds reports whether a second measurement of a test shows as much as the recorded one.
func (c CriterionTest) Upholds(recorded CriterionTest) bool {
	switch recorded.Standing() {
	case Proved:
		return c.Proves()
	case WeaklyProved:
		return c.Standing() != Unproved
	default:
		return c.Passes() || !recorded.Passes()
	}
}

// TestOutcome is how a named test fared on one tree.
type TestOutcome string

// The outcomes.
const (
	OutcomePassed TestOutcome = "passed"
	// OutcomeFailed means that the test ran and failed: without the story's code, or with its new functions emptied.
	OutcomeFailed TestOutcome = "failed"
	// OutcomeBroken means that the test did not compile or load.
	OutcomeBroken TestOutcome = "did-not-load"
	// OutcomeHollow means that the test needs the story's new functions, and passes when those are emptied.
	OutcomeHollow  TestOutcome = "hollow"
	OutcomeSkipped TestOutcome = "skipped"
	// OutcomeMissing means that the checks run no test of that name.
	OutcomeMissing TestOutcome = "missing"
	// These are all that is known where the runner names no tests.
	OutcomeSuitePassed TestOutcome = "suite-passed"
	OutcomeSuiteFailed TestOutcome = "suite-failed"
	// OutcomeNotTried means that the test has no result on that tree.
	OutcomeNotTried TestOutcome = "not-tried"
)

// Describe returns the outcome in words.
func (o TestOutcome) Describe() string { return strings.ReplaceAll(string(o), "-", " ") }
