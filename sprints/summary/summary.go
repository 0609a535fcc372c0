// Package summary has what a reader needs to decide on a sprint's work. The
// closing summary, the page and the pull request all draw a [Summary].
package summary

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
)

// Summary is a sprint's work so far. It stands by itself, so that a manifest
// can keep it for a clone that has no journal.
type Summary struct {
	// Assumptions and Names are the product owner's, and then those of each story that landed.
	Assumptions []string `json:"assumptions,omitempty"`
	Names       []string `json:"names,omitempty"`
	// Findings are what reviewers held against work that landed all the same, the worst first.
	Findings []string `json:"findings,omitempty"`
	// Notes and FollowUps are the auditor's, on the present product.
	Notes     []string `json:"notes,omitempty"`
	FollowUps []string `json:"follow_ups,omitempty"`
	// KnownFailures are the tests that failed on the base and still do, and Flakes those that passed on a retry.
	KnownFailures []string `json:"known_failures,omitempty"`
	Flakes        []string `json:"flakes,omitempty"`
	// Collisions are the tests that cannot run twice at once.
	Collisions []string `json:"collisions,omitempty"`
	// Unchecked is as in sprints.Params.
	Unchecked []string `json:"unchecked,omitempty"`

	Scope Scope `json:"scope,omitzero"`
	// Diff is not in the journal: whoever reads the repository measures it, by the Scope.
	Diff Diff `json:"-"`
}

// Of summarizes a sprint, and leaves the Diff empty.
func Of(s sprints.State) Summary {
	summary := Summary{
		Assumptions: assumptions(s), Names: names(s), Findings: findings(s), Scope: scopeOf(s),
		KnownFailures: s.StillFailing(), Flakes: s.Flakes(), Collisions: s.Collisions(), Unchecked: s.Unchecked,
	}
	if audit := s.Audit(); audit.Product == s.Product {
		summary.Notes, summary.FollowUps = audit.Notes(), audit.FollowUps
	}
	return summary
}

// Section is a titled list. Each item is one line, and may be an agent's words.
type Section struct {
	Title string
	Items []string
	// More counts the items that are left out.
	More int
}

// maxItem is the most characters in an item.
const maxItem = 600

// Sections lists all but the diffstat, with at most limit items each. None is empty.
func (s Summary) Sections(limit int) []Section {
	var sections []Section
	add := func(title string, items []string) {
		if shown := items[:min(len(items), limit)]; len(shown) > 0 {
			lines := immutable.Map(shown, func(item string) string { return text.ClipWords(item, maxItem) })
			sections = append(sections, Section{Title: title, Items: lines, More: len(items) - len(shown)})
		}
	}
	add("Assumptions", s.Assumptions)
	add("Public names", s.Names)
	add("New dependencies", s.Diff.Dependencies)
	add("Existing tests changed", s.changedTests())
	add("Open findings", s.Findings)
	add("Tests that already failed on the base", s.KnownFailures)
	add("Flaky tests", s.Flakes)
	add("Tests that collided with another run", s.Collisions)
	add("Not checked", s.Unchecked)
	add("The auditor's notes", s.Notes)
	add("Left for later", s.FollowUps)
	return sections
}

// changedTests leaves out the files that only gained lines.
func (s Summary) changedTests() []string {
	var changed []string
	for _, file := range s.Diff.Files {
		if slices.Contains(s.Scope.Tests, file.OldPath) && (file.Removed > 0 || file.Binary) {
			changed = append(changed, fmt.Sprintf("%s (%s)", file.Name(), file.Lines()))
		}
	}
	return changed
}
