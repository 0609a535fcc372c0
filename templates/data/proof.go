package data

import (
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Proof is what the program found out about a story's tests.
type Proof struct {
	// Refusal is Markdown that says why the tests prove too little, or empty.
	Refusal  string
	Strength Strength
	// RedToGreen are the tests that fail without the story's code, and PassAnyway those that do not.
	RedToGreen, PassAnyway []string
	// Warnings name the tests that are hollow, skipped or never run, and the code that seems written for the tests.
	Warnings []Warning
	// Declared and Undeclared are the existing tests and check scripts that changed, with and without permission.
	Declared, Undeclared []string
	// Outside are the changed files that the design does not list.
	Outside []string
	Notes   []string
}

func newProof(p pipeline.Proof) Proof {
	return Proof{
		Refusal: p.Refusal, Strength: Strength(p.Strength), RedToGreen: p.RedToGreen, PassAnyway: p.PassAnyway,
		Warnings: immutable.Map(p.Warnings(), func(w pipeline.Warning) Warning { return Warning(w) }),
		Declared: p.Declared, Undeclared: p.Undeclared, Outside: p.Outside, Notes: p.Notes,
	}
}

// Strength says how a story's tests fared without its code, as in "assertion".
type Strength string

// Describe puts the strength in words.
func (s Strength) Describe() string { return pipeline.Strength(s).Describe() }

// Warning is a sentence about some tests, or about a place in the code.
type Warning struct {
	Text     string
	Subjects []string
}

// NamedTest is a test that an implementer named for a criterion.
type NamedTest struct {
	Criterion, Test string
}

func newNamedTest(t pipeline.NamedTest) NamedTest {
	return NamedTest{Criterion: string(t.Criterion), Test: t.Test}
}

// TestRow is a criterion with one of its tests. Test, Before and After are empty where it has none.
type TestRow struct {
	NamedTest
	// Before and After say how the test fared without the story's code and with it, as in "failed".
	Before, After string
	// Result is "proved", "weakly proved" or "unproved", perhaps with the reason.
	Result string
}

func newTestRow(r pipeline.Row) TestRow {
	return TestRow{NamedTest: newNamedTest(r.NamedTest), Before: r.Before.Describe(), After: r.After.Describe(), Result: r.Describe()}
}

// TestTable lists the story's criteria with their tests. It is empty for a story that delivers no code.
func (s *Story) TestTable() []TestRow { return immutable.Map(s.source.Table(), newTestRow) }

// StandingTests lists the earlier names that hold unless the implementer's next report replaces them.
func (s *Story) StandingTests() []NamedTest {
	return immutable.Map(s.source.StandingTests(), newNamedTest)
}

// Probe is the result of mutating a story's code.
type Probe struct {
	// Survivors are the mutants that no test noticed.
	Mutants, Survivors []Mutant
	Note               string
	// Summary says what came of it, or why it could do nothing.
	Summary string
	// Carried is the earlier commit on which it ran, if that is not the round's own. The mutants' lines are that commit's.
	Carried Hash
}

func newProbe(r pipeline.Results) *Probe {
	return Optional(r.Probe, func(p pipeline.Probe) Probe {
		return Probe{
			Mutants: immutable.Map(p.Mutants, newMutant), Survivors: immutable.Map(p.Survivors(), newMutant),
			Note: p.Note, Summary: p.Describe(), Carried: Hash(r.ProbeCarried()),
		}
	})
}

// Mutant is one deliberate fault in a story's code.
type Mutant struct {
	Path, Change string
	Line         int
	Noticed      bool
}

func newMutant(m pipeline.Mutant) Mutant {
	return Mutant{Path: m.Path, Change: m.Change, Line: m.Line, Noticed: m.Noticed}
}
