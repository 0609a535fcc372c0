package data

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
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
	// IsRevision marks a change that the user asked for after a close. Amends is set for
	// that and for a merge of the base, which may change the tests that the sprint added.
	IsRevision, Amends bool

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
		Criteria: immutable.Map(s.Criteria, newCriterion), Dependencies: texts(s.Dependencies()), MendsBase: s.FixesBase,
		IsRevision: s.Revision, Amends: s.Amends(),

		Design: Optional(s.Design, newDesign), DesignFault: s.DesignFault, Refinement: s.Refinement,

		Round: NewRound(s.Round()), Earlier: immutable.Map(s.Earlier(), NewRound), Landings: immutable.Map(s.Landings(), NewRound),
		Reopening: Optional(s.Reopening(), newSetback), Attempts: s.Attempts(),
		Completion: string(s.Completion()), Dropped: s.Dropped, Spend: newSpend(s.Spend),

		source: s,
	}
}

// DefinitionOfDone judges a landed story by its evidence.
func (s *Story) DefinitionOfDone() []DoneItem {
	return immutable.Map(stats.DefinitionOfDone(s.source), func(item stats.DoneItem) DoneItem {
		return DoneItem{Name: item.Name, Met: item.Met, Skipped: item.Skipped, Evidence: item.Evidence}
	})
}

// Gaps lists the items of the Definition of Done that are not met.
func (s *Story) Gaps() []DoneItem {
	return slices.DeleteFunc(s.DefinitionOfDone(), func(item DoneItem) bool { return item.Met })
}

// DoneItem is one line of a story's Definition of Done.
type DoneItem struct {
	Name string
	// Skipped means that there was nothing to judge. Met is then set, as it is no gap.
	Met, Skipped bool
	Evidence     string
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

// Round is one attempt at a story. A pointer in it is nil until the round reaches that step.
type Round struct {
	// Head is the story's branch, Draft the uncommitted work on it, and Incoming a commit from outside that it merges.
	Head, Draft, Incoming Hash
	// CutOff means that the implementer's last call ended without a report.
	CutOff bool
	Notes  []string
	// ByUser means that the user handed in its commit, in the implementer's place.
	ByUser bool

	Claim       *Claim
	Checks      []CheckResult
	Declaration *Declaration
	Proof       *Proof
	Probe       *Probe
	// Reviews has each vote of a lean panel, and Reports has them as the one report that they were.
	Reviews, Reports []Review
	// Findings are those of all the reviews.
	Findings []Finding
	// ReviewReason says why the story needed its depth of review, whatever the configuration said.
	ReviewReason string
	// ReviewMode is "full" or "lean", and empty before the first vote.
	ReviewMode string
	Panel      *Tally
	// Accepted means that the user accepted the story after the panel escalated.
	Accepted bool
	// Outcome sums up the checks and reviews: "PASS", "ESCALATE" or "FAIL".
	Outcome string
	// Artifacts are the files that its agents left as evidence.
	Artifacts Artifacts

	// Landing is the commit that put the work on the sprint branch.
	Landing Hash
	// Filed means that its report has landed, and Resolution is why the user marked it completed.
	Filed      bool
	Resolution string
	Setback    *Setback
}

// NewRound converts a round.
func NewRound(r sprints.Round) Round {
	return Round{
		Head: Hash(r.Head), Draft: Hash(r.Draft), Incoming: Hash(r.Incoming), CutOff: r.CutOff, Notes: r.Notes, ByUser: r.ByUser,

		Claim:        Optional(r.Claim, newClaim),
		Checks:       immutable.Map(r.Checks, NewCheckResult),
		Declaration:  Optional(r.Declaration, newDeclaration),
		Proof:        Optional(r.Proof, newProof),
		Probe:        newProbe(r.Results),
		Reviews:      immutable.Map(r.Reviews, NewReview),
		Reports:      immutable.Map(r.Reports(), NewReview),
		Findings:     immutable.Map(r.Findings(), NewFinding),
		ReviewReason: r.Depth.Reason,
		ReviewMode:   string(r.ReviewMode()),
		Panel:        Optional(r.Panel, newTally),
		Accepted:     r.Accepted,
		Outcome:      string(r.Outcome()),
		Artifacts:    newArtifacts(r.Artifacts),

		Landing: Hash(r.Landing), Filed: r.Filed, Resolution: r.Resolution, Setback: Optional(r.Rejection, newSetback),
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
	// IgnoredTests are those that the report names for no criterion of the story, or past a limit.
	IgnoredTests []NamedTest
}

func newClaim(c pipeline.Claim) Claim {
	return Claim{Commit: Hash(c.Commit), Base: Hash(c.Base), Report: c.Report, IgnoredTests: immutable.Map(c.IgnoredTests, newNamedTest)}
}

// Resolution is what a commit has beyond the automatic merge of a reviewed one with newer work.
type Resolution struct {
	Reviewed Hash
	// Conflicts are the files in which that merge conflicts. Failure is why the story went back, if in none.
	Conflicts      []string
	Failure, Patch string
}

// NewResolution converts a resolution of a round's commit.
func NewResolution(r pipeline.Resolution, reviewed sprints.Round, patch string) *Resolution {
	resolution := &Resolution{Reviewed: Hash(r.Reviewed), Conflicts: r.Conflicts, Patch: patch}
	if len(r.Conflicts) == 0 && reviewed.Rejection != nil {
		resolution.Failure = reviewed.Rejection.Reason
	}
	return resolution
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
	// KnownFailures counts the tests that failed as they do on the base. Exit is 0 if no other did.
	KnownFailures int
	// Output is an excerpt of the file at Log.
	Output, Log, Elapsed string
}

// NewCheckResult converts a check's result.
func NewCheckResult(r pipeline.CheckResult) CheckResult {
	return CheckResult{
		Check: newCheck(r.Check), Exit: r.Exit, TimedOut: r.TimedOut, Flaky: r.Flaky, KnownFailures: r.KnownFailures,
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

// Review is one reviewer's judgement of a commit.
type Review struct {
	Role Role
	// Judge names who gave it, as in "lean-panel on style".
	Judge, Verdict, Report string
	// Carried is the earlier commit on which it was given, if it was not on the round's own.
	Carried Hash
	// Passes means that it lets the story go on.
	Passes bool
	// Rulings are a verifier's, and Confidence a voter's. Anyone can have Findings, of which Worst is the worst severity.
	Rulings           []Ruling
	Findings          []Finding
	Worst, Confidence string
}

// NewReview converts a review.
func NewReview(r pipeline.Review) Review {
	return Review{
		Role: Role(r.Role), Judge: r.Judge(), Verdict: string(r.Verdict), Report: r.Report, Passes: r.Passes(), Carried: Hash(r.Carried),
		Rulings: immutable.Map(r.Rulings, newRuling), Findings: immutable.Map(pipeline.Results{Reviews: []pipeline.Review{r}}.Findings(), NewFinding),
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
	// Overtaken means that it went back only because other work landed first.
	Overtaken bool
}

func newSetback(s pipeline.Rejection) Setback {
	return Setback{Step: string(s.Step), Reason: s.Reason, Account: s.Account(), Overtaken: s.Overtaken}
}

// Pull returns a story's pull request, or for "" the sprint's.
func (s Sprint) Pull(story string) Pull {
	pull := s.state.Pull(backlog.StoryID(story))
	return Pull{
		Untriaged: immutable.Map(pull.Untriaged(), func(p sprints.FeedbackItem) FeedbackItem { return FeedbackItem{NewFeedback(p.Feedback)} }),
		Takeover:  Takeover{From: SprintID(pull.Takeover.From), Number: pull.Takeover.Number, Work: Hash(pull.Takeover.Work)},
	}
}

// Pull is a pull request.
type Pull struct {
	// Untriaged is the feedback that nothing has been decided on.
	Untriaged []FeedbackItem
	Takeover  Takeover
}

// FeedbackItem is one entry of a pull request's feedback.
type FeedbackItem struct {
	Feedback
}

// Feedback is a failed check, or something that a person said on a pull request.
type Feedback struct {
	// From is the author, or the check's name.
	ID, Kind, From, Text string
	// Path and Line are set for an inline comment.
	Path string
	Line int
}

// NewFeedback converts feedback.
func NewFeedback(f sprints.Feedback) Feedback {
	return Feedback{ID: f.ID, Kind: f.Kind.String(), From: f.From, Text: f.Text, Path: f.Path, Line: f.Line}
}

// Takeover is the pull request of an aborted sprint that a story was given. It is empty where there is none.
type Takeover struct {
	From   SprintID
	Number int
	// Work is one commit with all of its changes.
	Work Hash
}
