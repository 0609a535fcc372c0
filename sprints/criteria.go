package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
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

// Table returns the story's criteria with their tests: as they landed, or as the round under way has measured them.
func (s *Story) Table() pipeline.Table {
	rounds := s.Landings()
	if s.inProgress() && !s.Round().Removal {
		rounds = append(rounds, s.Round())
	}
	commits := immutable.Map(rounds, func(r Round) pipeline.ProvedCommit { return pipeline.ProvedCommit{Proof: r.Proof, ByUser: r.ByUser} })
	return pipeline.NewTable(s.Spec, commits, s.TestsChangedBy)
}
