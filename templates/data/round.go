package data

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Round is one attempt at a story. A pointer in it is nil until the round reaches that step.
type Round struct {
	// Head is the story's branch, Draft the uncommitted work on it, and Incoming a commit from outside that it merges.
	Head, Draft, Incoming Hash
	// CutOff means that the implementer's last call ended without a report.
	CutOff bool
	Notes  []string

	Claim       *Claim
	Checks      []CheckResult
	Declaration *Declaration
	Proof       *Proof
	Probe       *Probe
	// Reviews has each vote of a lean panel, and Reports has them as the one report that they were.
	Reviews, Reports []Review
	// ReviewMode is "full" or "lean", and empty before the first vote.
	ReviewMode string
	Panel      *Tally
	// Accepted means that the user accepted the story after the panel escalated.
	Accepted bool
	// Outcome sums up the checks and reviews: "PASS", "ESCALATE" or "FAIL".
	Outcome string

	// Landing is the merge that put the work on the sprint branch.
	Landing Hash
	// Filed means that its report has landed, and Resolution is why the user marked it completed.
	Filed      bool
	Resolution string
	Setback    *Setback
}

// NewRound converts a round.
func NewRound(r sprints.Round) Round {
	return Round{
		Head: Hash(r.Head), Draft: Hash(r.Draft), Incoming: Hash(r.Incoming), CutOff: r.CutOff, Notes: r.Notes,

		Claim:       Optional(r.Claim, newClaim),
		Checks:      Each(r.Checks, NewCheckResult),
		Declaration: Optional(r.Declaration, newDeclaration),
		Proof:       Optional(r.Proof, newProof),
		Probe:       Optional(r.Probe, newProbe),
		Reviews:     Each(r.Reviews, NewReview),
		Reports:     Each(r.Reports(), NewReview),
		ReviewMode:  string(r.ReviewMode()),
		Panel:       Optional(r.Panel, newTally),
		Accepted:    r.Accepted,
		Outcome:     string(r.Outcome()),

		Landing: Hash(r.Landing), Filed: r.Filed, Resolution: r.Resolution, Setback: Optional(r.Setback, newSetback),
	}
}

// Review returns the role's review, or nil.
func (r Round) Review(role Role) *Review {
	if i := slices.IndexFunc(r.Reviews, func(review Review) bool { return review.Role == role }); i >= 0 {
		return &r.Reviews[i]
	}
	return nil
}

// Claim is what an implementer handed in.
type Claim struct {
	Commit, Base Hash
	Report       string
}

func newClaim(c pipeline.Claim) Claim {
	return Claim{Commit: Hash(c.Commit), Base: Hash(c.Base), Report: c.Report}
}

// Check is a named shell command that must exit 0.
type Check struct {
	Name, Command string
}

func newCheck(c config.Check) Check { return Check{Name: c.Name, Command: c.Command} }

// CheckResult is how one check ended.
type CheckResult struct {
	Check
	Exit int
	// Flaky means that the check passed only on a retry.
	TimedOut, Flaky bool
	// Output is an excerpt of the file at Log.
	Output, Log, Elapsed string
}

// NewCheckResult converts a check's result.
func NewCheckResult(r pipeline.CheckResult) CheckResult {
	return CheckResult{
		Check: newCheck(r.Check), Exit: r.Exit, TimedOut: r.TimedOut, Flaky: r.Flaky,
		Output: r.Output, Log: r.Log, Elapsed: r.Elapsed.String(),
	}
}

// Declaration is a tech lead's ruling on requests to change existing tests or check scripts.
type Declaration struct {
	Requests, Granted []string
	Report            string
}

func newDeclaration(d pipeline.Declaration) Declaration {
	return Declaration{Requests: d.Requests, Granted: d.Granted, Report: d.Report}
}

// Proof is what the program found out about a story's tests.
type Proof struct {
	Strength Strength
	// RedToGreen are the tests that fail without the story's code, and PassAnyway those that do not.
	RedToGreen, PassAnyway []string
	// Declared and Undeclared are the existing tests and check scripts that changed, with and without permission.
	Declared, Undeclared []string
	// Outside are the changed files that the design does not list.
	Outside []string
	Notes   []string
}

func newProof(p pipeline.Proof) Proof {
	return Proof{
		Strength: Strength(p.Strength), RedToGreen: p.RedToGreen, PassAnyway: p.PassAnyway,
		Declared: p.Declared, Undeclared: p.Undeclared, Outside: p.Outside, Notes: p.Notes,
	}
}

// Strength says how a story's tests fared without its code, as in "assertion".
type Strength string

// Describe puts the strength in words.
func (s Strength) Describe() string { return pipeline.Strength(s).Describe() }

// Probe is the result of mutating a story's code.
type Probe struct {
	// Survivors are the mutants that no test noticed.
	Mutants, Survivors []Mutant
	Note               string
}

func newProbe(p pipeline.Probe) Probe {
	return Probe{Mutants: Each(p.Mutants, newMutant), Survivors: Each(p.Survivors(), newMutant), Note: p.Note}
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

// Review is one reviewer's judgement of a commit.
type Review struct {
	Role Role
	// Judge names who gave it, as in "lean-panel on style".
	Judge, Verdict, Report string
	// Passes means that it lets the story go on.
	Passes bool
	// Rulings are a verifier's, Findings and their Worst severity a critic's, and Confidence a voter's.
	Rulings           []Ruling
	Findings          []Finding
	Worst, Confidence string
}

// NewReview converts a review.
func NewReview(r pipeline.Review) Review {
	return Review{
		Role: Role(r.Role), Judge: r.Judge(), Verdict: string(r.Verdict), Report: r.Report, Passes: r.Passes(),
		Rulings: Each(r.Rulings, newRuling), Findings: Each(r.Findings, NewFinding),
		Worst: string(r.Worst), Confidence: r.Confidence.String(),
	}
}

// Ruling is a verdict on one criterion. It prints as one line.
type Ruling struct {
	printed
	Criterion, Verdict, Evidence string
}

func newRuling(r verdicts.Ruling) Ruling {
	return Ruling{printed: printed(r.String()), Criterion: string(r.Criterion), Verdict: string(r.Verdict), Evidence: r.Evidence}
}

// Finding is one fault that a critic found.
type Finding struct {
	Severity, Text string
}

// NewFinding converts a finding.
func NewFinding(f verdicts.Finding) Finding {
	return Finding{Severity: string(f.Severity), Text: f.Text}
}

// Tally is the count of a panel's votes.
type Tally struct {
	// Share is the passing part of all confidence, as in "0.80".
	Verdict, Share string
}

func newTally(t pipeline.Tally) Tally { return Tally{Verdict: string(t.Verdict), Share: t.Share()} }

// Setback is why a story went back to its implementer.
type Setback struct {
	// Account is the Reason without a headline that repeats one of its findings.
	Step, Reason, Account string
}

func newSetback(s pipeline.Rejection) Setback {
	return Setback{Step: string(s.Step), Reason: s.Reason, Account: s.Account()}
}
