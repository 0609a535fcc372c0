package summary

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints"
)

// Scope says where in the repository a sprint's own change is.
type Scope struct {
	Base sprints.Hash `json:"base"`
	// Tip is the last commit that changed the product, and empty before the first.
	Tip sprints.Hash `json:"tip,omitempty"`
	// FirstLanding tells the sprint's commits from the base's, which cannot contain it.
	FirstLanding sprints.Hash `json:"first_landing,omitempty"`
	// Incoming are the commits from outside that were merged in, oldest first.
	Incoming []Incoming `json:"incoming,omitempty"`
	// Record is the directory of the sprint's documents.
	Record string `json:"record"`
	// Tests are the tests and check scripts that existed before a story touched them.
	Tests []string `json:"tests,omitempty"`
}

// Incoming is a commit from outside, and the sprint's tip when it was merged.
type Incoming struct {
	Commit sprints.Hash `json:"commit"`
	Onto   sprints.Hash `json:"onto"`
}

func scopeOf(s sprints.State) Scope {
	scope := Scope{Base: s.DiffBase(), Record: s.ID.Dir()}
	for _, merge := range s.History {
		scope.Tip = merge.Commit
		if story := s.Story(merge.Story); story != nil {
			scope.addLanding(story, merge)
		} else if merge.Origin != "" {
			scope.Incoming = append(scope.Incoming, Incoming{Commit: merge.Work, Onto: merge.From})
		}
	}
	slices.Sort(scope.Tests)
	scope.Tests = slices.Compact(scope.Tests)
	return scope
}

func (s *Scope) addLanding(story *sprints.Story, landing sprints.Merge) {
	if s.FirstLanding == "" {
		s.FirstLanding = landing.Commit
	}
	for _, round := range story.Rounds {
		if round.Landing != landing.Commit {
			continue
		}
		if round.Incoming != "" {
			s.Incoming = append(s.Incoming, Incoming{Commit: round.Incoming, Onto: landing.From})
		}
		if round.Proof != nil {
			s.Tests = slices.Concat(s.Tests, round.Proof.Declared, round.Proof.Undeclared)
		}
	}
}
