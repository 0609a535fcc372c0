package data

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// Story is a backlog item and what has happened to it.
type Story struct {
	// Text is the story's section of the backlog.
	ID, Title, Kind, Text string
	Output                Output
	Criteria              []Criterion
	Dependencies          []string
	// MendsBase marks the story that has to fix the checks that fail on the base.
	MendsBase bool

	// Design is nil until the story has one, and DesignFault is why the last was returned.
	Design      *Design
	DesignFault string
	// Refinement is what its tech lead asks of the product owner.
	Refinement string

	// Round is the latest round, Earlier are those before it, and Landings those that landed.
	Round             Round
	Earlier, Landings []Round
	// Reopening is why the story went back after it was last completed, or nil.
	Reopening *Setback
	Attempts  int
	// Completion is "merged", "reported" or "resolved", and empty until then.
	Completion string
	Dropped    bool
	Spend      Spend

	source *sprints.Story
}

// NewStory converts a story, which may be nil.
func NewStory(s *sprints.Story) *Story {
	if s == nil {
		return nil
	}
	return &Story{
		ID: string(s.ID), Title: s.Title, Kind: string(s.Kind), Text: s.Text, Output: Output(s.Output),
		Criteria: Each(s.Criteria, newCriterion), Dependencies: texts(s.Dependencies()), MendsBase: s.MendsBase,

		Design: Optional(s.Design, newDesign), DesignFault: s.DesignFault, Refinement: s.Refinement,

		Round: NewRound(s.Round()), Earlier: Each(s.Earlier(), NewRound), Landings: Each(s.Landings(), NewRound),
		Reopening: Optional(s.Reopening(), newSetback), Attempts: s.Attempts(),
		Completion: string(s.Completion()), Dropped: s.Dropped, Spend: newSpend(s.Spend),

		source: s,
	}
}

// DefinitionOfDone judges a landed story by its evidence.
func (s *Story) DefinitionOfDone() []DoneItem {
	return Each(stats.DefinitionOfDone(s.source), func(item stats.DoneItem) DoneItem {
		return DoneItem{Name: item.Name, Met: item.Met, Evidence: item.Evidence}
	})
}

// Gaps lists the items of the Definition of Done that are not met.
func (s *Story) Gaps() []DoneItem {
	return slices.DeleteFunc(s.DefinitionOfDone(), func(item DoneItem) bool { return item.Met })
}

// DoneItem is one line of a story's Definition of Done.
type DoneItem struct {
	Name     string
	Met      bool
	Evidence string
}

// Output is what a story delivers.
type Output string

// IsCode reports whether the story needs a commit.
func (o Output) IsCode() bool { return backlog.Output(o).IsCode() }

// String is "code", "report-only" or "no-code".
func (o Output) String() string { return backlog.Output(o).String() }

// Criterion is an acceptance criterion.
type Criterion struct {
	ID, Text string
}

func newCriterion(c backlog.Criterion) Criterion { return Criterion{ID: string(c.ID), Text: c.Text} }

// Design is a tech lead's plan for one story.
type Design struct {
	Report, Specialist string
	// Files are those that the story will touch, and Changes the existing tests and check scripts that it may change.
	Files, Changes []string
}

func newDesign(d sprints.Design) Design {
	return Design{Report: d.Report, Specialist: d.Specialist, Files: d.Files, Changes: d.Changes}
}
