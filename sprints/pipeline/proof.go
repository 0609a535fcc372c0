package pipeline

import (
	"cmp"

	"github.com/scrum-cli/scrum/internal/immutable"
)

// MaxProofItems caps each list in a Proof, so that a story with thousands of
// tests does not bloat the journal. A note says what was left out.
const MaxProofItems = 40

// Proof is what the program found out about a story's tests, at one commit.
type Proof struct {
	// Refusal is empty if the story may go on. Otherwise it is Markdown for
	// the implementer: what is wrong, and the honest way out.
	Refusal string `json:"refusal,omitempty"`
	// Fault says which kind of refusal it is.
	Fault    Fault    `json:"fault,omitempty"`
	Strength Strength `json:"strength,omitempty"`

	// RedToGreen are the tests that fail without the story's code and pass
	// with it, and PassAnyway the story's tests that pass either way. They are
	// single tests where the runner reports them, and otherwise files.
	RedToGreen []string `json:"red_to_green,omitempty"`
	PassAnyway []string `json:"pass_anyway,omitempty"`
	// Hollow are the story's tests that need its new functions, and pass when those are emptied.
	Hollow []string `json:"hollow,omitempty"`
	// Skipped are the story's tests that the runner skips, and NotRun those that the checks never reach.
	Skipped []string `json:"skipped,omitempty"`
	NotRun  []string `json:"not_run,omitempty"`
	// Criteria has a row for each test that the implementer named.
	Criteria []CriterionTest `json:"criteria,omitempty"`
	// Suspicions are the lines of code that seem written for the tests.
	Suspicions []Suspicion `json:"suspicions,omitempty"`

	// Declared are the existing tests and check scripts that the story changed
	// under a declaration. Undeclared are those that it changed without one,
	// and whose earlier versions still pass.
	Declared   []string `json:"declared,omitempty"`
	Undeclared []string `json:"undeclared,omitempty"`
	// Outside are the changed files that the design does not list.
	Outside []string `json:"outside,omitempty"`
	// Outdates are the earlier stories whose tests this one changed, so that their proofs no longer hold.
	Outdates []string `json:"outdates,omitempty"`

	// Notes are sentences for the reviewers.
	Notes []string `json:"notes,omitempty"`
}

// Fault is why a proof refuses a story.
type Fault string

// The faults.
const (
	FaultProtected  Fault = "protected-path"
	FaultWeakened   Fault = "weakened-tests"
	FaultCannotFail Fault = "checks-cannot-fail"
	FaultNoTest     Fault = "no-test"
	FaultNoCode     Fault = "no-code"
	FaultPassAnyway Fault = "tests-pass-anyway"
	FaultHollow     Fault = "hollow-tests"
	FaultSkipped    Fault = "tests-skipped"
	FaultNotRun     Fault = "tests-not-run"
	FaultTimeout    Fault = "timeout"
	FaultFlaky      Fault = "flaky"
	FaultFalseName  Fault = "false-test-name"
)

// Suspicion is a line of code that special-cases a test's input, or detects the test runner.
type Suspicion struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	// Text says what the line does, as a phrase.
	Text string `json:"text"`
}

// Strength says how a story's tests fared without its code. It is empty where
// they were not tried.
type Strength string

// The strengths of a proof.
const (
	// ProofNotOwed is for a kind of story that owes no test, and for a story
	// that has landed before.
	ProofNotOwed Strength = "not-owed"
	// ProofAssertion means that a single test ran and failed.
	ProofAssertion Strength = "assertion"
	// ProofWhole means that a check failed, and named no single test.
	ProofWhole Strength = "whole"
	// ProofCompile means that the tests did not compile or load.
	ProofCompile Strength = "compile"
	// ProofUnproved means that the tests could not be run apart from the code.
	ProofUnproved Strength = "unproved"
	// ProofNone means that there is no test, or that none failed.
	ProofNone Strength = "none"
)

// Shown reports whether the tests were seen to fail without the story's code.
func (s Strength) Shown() bool {
	return s == ProofAssertion || s == ProofWhole || s == ProofCompile
}

// Describe returns a phrase for reviewers and documents.
func (s Strength) Describe() string {
	return cmp.Or(map[Strength]string{
		ProofNotOwed:   "no failing test is owed",
		ProofAssertion: "without the story's code, its tests ran and failed",
		ProofWhole:     "without the story's code the checks failed, in output that the program cannot split into single tests",
		ProofCompile:   "without the story's code, its tests did not compile or load, which is weak proof",
		ProofUnproved:  "not proved: the tests could not be run apart from the story's code",
		ProofNone:      "no test failed without the story's code",
	}[s], "not tried")
}

// Probe is what came of breaking a story's code on purpose.
type Probe struct {
	// Mutants leaves out those that did not compile: they tell nothing of the tests.
	Mutants []Mutant `json:"mutants,omitempty"`
	// Note says why the probe did less than it was allowed to.
	Note string `json:"note,omitempty"`
	// Skipped means that there were mutants, and none could be run safely or be believed.
	Skipped bool `json:"skipped,omitempty"`
}

// Mutant is one deliberate fault in a story's code.
type Mutant struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	// Change says what was done to the line.
	Change string `json:"change"`
	// Noticed means that the tests failed with the fault in place.
	Noticed bool `json:"noticed"`
}

// Survivors returns the mutants that no test noticed.
func (p Probe) Survivors() []Mutant {
	return immutable.Filter(p.Mutants, func(m Mutant) bool { return !m.Noticed })
}
