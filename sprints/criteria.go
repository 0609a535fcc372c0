package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// StandingTests lists the names that the current round takes over from the last claim, for
// the criteria that its own report leaves out. The user's work takes over none: it
// would be refused for a name that they never gave.
func (s *Story) StandingTests() []pipeline.NamedTest {
	if round := s.Round(); round.ByUser || round.Removal {
		return nil
	}
	for _, round := range slices.Backward(s.Earlier()) {
		switch {
		case round.Recalled, round.Removal:
			return nil
		case round.Claim != nil:
			return round.Claim.StandingTests(round.Proof)
		}
	}
	return nil
}
