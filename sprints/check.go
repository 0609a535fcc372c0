package sprints

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Checked is a run of the sprint's checks on a product tree.
type Checked struct {
	// Story is whom the run was for, if anyone.
	Story   backlog.StoryID       `json:"story,omitempty"`
	Product Hash                  `json:"product"`
	Results pipeline.CheckResults `json:"results"`
	Busy    config.Duration       `json:"busy,omitempty"`
}

func (f Checked) apply(s *State, _ time.Time) error {
	addBusy(s, f.Busy)
	complete := slices.EqualFunc(f.Results, s.Config.Checks, func(r pipeline.CheckResult, c config.Check) bool { return r.Check == c })
	if (complete || s.Config.ChecksRemotely()) && f.Results.Passed() {
		s.green = &greenTree{f.Product, f.Results, s.green}
	}
	return nil
}

// Green returns the results of the checks on a product tree that has passed them all.
func (m Mainline) Green(product Hash) (pipeline.CheckResults, bool) {
	for tree := m.green; tree != nil; tree = tree.before {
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
	results pipeline.CheckResults
	before  *greenTree
}
