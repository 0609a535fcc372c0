package pipeline

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

const (
	// MaxCriterionTests is how many tests count for one criterion.
	MaxCriterionTests = 8
	// MaxTestName is the length, in bytes, of the longest name that counts.
	MaxTestName = 500
)

// Naming is what one report says about the tests of its story's criteria.
type Naming struct {
	Tests []NamedTest
	// Untested are the criteria of which it says that they have no test.
	Untested []backlog.CriterionID
	// Ignored are the names that are for no criterion of the story, or past a limit.
	Ignored []NamedTest
}

// Over returns the tests of each criterion: those that the report names, or the earlier
// ones where it says nothing of that criterion.
func (n Naming) Over(earlier []NamedTest, criteria []backlog.CriterionID) []NamedTest {
	var tests []NamedTest
	for _, id := range criteria {
		own := TestsOf(n.Tests, id)
		if len(own) == 0 && !slices.Contains(n.Untested, id) {
			own = TestsOf(earlier, id)
		}
		tests = append(tests, own...)
	}
	return tests
}

// TestsOf returns those of the tests that are named for a criterion.
func TestsOf(tests []NamedTest, id backlog.CriterionID) []NamedTest {
	return immutable.Filter(tests, func(test NamedTest) bool { return test.Criterion == id })
}

// StandingTests returns the claim's tests, without those that its proof refused as false.
func (c Claim) StandingTests(proof *Proof) []NamedTest {
	if proof == nil || proof.Fault != FaultFalseName {
		return c.Tests
	}
	return immutable.Filter(c.Tests, func(test NamedTest) bool { return proof.Measured(test).Passes() })
}
