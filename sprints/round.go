package sprints

import (
	"fmt"
	"slices"
	"strings"
)

// Round is one pass of a story through its lane. Every verdict in it is about
// the one commit of its Claim.
type Round struct {
	// Removal marks a round that takes a dropped story off the branch.
	Removal bool
	// Incoming is the story's, as it was in this round.
	Incoming Hash
	// Output is the story's, as it was in this round.
	Output Output
	// Head is where the story's branch stands, and Draft the uncommitted work on it.
	Head, Draft Hash
	// EarlierHeads are where the branch stood before, in this round.
	EarlierHeads []Hash
	// Attempted means that an implementer had its turn, and CutOff that its
	// last call ended without a report.
	Attempted, CutOff bool
	Notes             []string
	// Parked is set once the implementer has asked something that needs a reply.
	Parked *Parked

	Claim       *Claim
	Checks      CheckResults
	Declaration *Declaration
	Proof       *Proof
	Probe       *Probe
	Reviews     []Review
	Panel       *Tally
	// LeanReport is the report that all five votes come from, if one does.
	LeanReport string
	// Accepted means that the user settled an escalated panel in the story's favour.
	Accepted bool

	// Landing is the merge that put the round's work on the sprint branch.
	Landing Hash
	// Filed means that its report has landed, and Resolution is why the user took it for completed.
	Filed      bool
	Resolution string
	// Recalled means that the user returned the lane to the plan.
	Recalled bool
	Setback  *Setback
}

// Claim is what an implementer handed in, as the program measured it.
type Claim struct {
	Commit Hash `json:"commit"`
	// Base is the lane's base: the commit's merge base with the sprint tip.
	Base Hash `json:"base"`
	// Shared is set in a round with an Incoming commit. It is that merge base,
	// and Base is then git's own merge of the two, conflict markers and all, so
	// that only the implementer's work is judged. Conflicts are where those are.
	Shared    Hash     `json:"shared,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
	Product   Hash     `json:"product"`
	Verdict   Verdict  `json:"verdict"`
	Report    string   `json:"report,omitempty"`
	// Docs are the documentation files among those that the story changed.
	Docs []string `json:"docs,omitempty"`
}

// Declaration is a tech lead's ruling on an implementer's request to change
// existing tests or check scripts.
type Declaration struct {
	Requests []string `json:"requests"`
	Granted  []string `json:"granted,omitempty"`
	Report   string   `json:"report,omitempty"`
}

// Review is one reviewer's judgement of a commit.
type Review struct {
	Role    Role    `json:"role"`
	Verdict Verdict `json:"verdict"`
	Report  string  `json:"report,omitempty"`
	// By is LeanPanel for a vote that was cast in its role's place, and otherwise empty.
	By Role `json:"by,omitempty"`
	// Rulings and Docs are a verifier's, Findings and Worst a critic's, and
	// Confidence a panel member's.
	Rulings    []Ruling   `json:"rulings,omitempty"`
	Docs       Ruling     `json:"docs,omitzero"`
	Findings   []Finding  `json:"findings,omitempty"`
	Worst      Severity   `json:"worst,omitempty"`
	Confidence Confidence `json:"confidence,omitempty"`
}

// Passes reports whether the review lets the story go on. What it says of
// single criteria and findings outweighs its closing line.
func (r Review) Passes() bool {
	if r.Role == Critic {
		return !r.Worst.Blocks()
	}
	return r.Verdict == Pass && !slices.ContainsFunc(r.Rulings, Ruling.Fails)
}

// Setback is why a story went back to its implementer.
type Setback struct {
	Step Step `json:"step"`
	// Reason is Markdown for the implementer's next prompt.
	Reason string `json:"reason"`
	// Conflicts are the files that kept the story from merging.
	Conflicts []string `json:"conflicts,omitempty"`
}

// Headline is the reason's first line.
func (s Setback) Headline() string {
	line, _, _ := strings.Cut(s.Reason, "\n")
	return line
}

// Account is the reason for one who reads it whole. A critic's headline quotes
// a finding of the report below it, and here does not.
func (s Setback) Account() string {
	headline, report, _ := strings.Cut(s.Reason, "\n")
	if lead, _, quotes := strings.Cut(headline, " finding: "); quotes && s.Step == StepCritique && report != "" {
		return lead + " finding:\n" + report
	}
	return s.Reason
}

func (r Round) finished() bool { return r.Landing != "" || r.Filed || r.Resolution != "" }

// counts reports whether the round is an attempt. One that the user's own message ended is none.
func (r Round) counts() bool {
	return r.Attempted && (r.Setback == nil || r.Setback.Step != StepSteer)
}

func (r *Round) step() Step {
	switch {
	case r.Setback != nil:
		return StepRework
	case r.finished():
		return StepLanded
	case r.Claim == nil:
		return StepImplement
	case !r.Output.IsCode() && !r.passed(Verifier):
		return StepVerify
	case !r.Output.IsCode():
		return StepLand
	case !r.Checks.Passed():
		return StepCheck
	case r.Removal:
		return StepLand
	case r.Proof == nil || r.Proof.Refusal != "":
		return StepProve
	case !r.passed(Verifier):
		return StepVerify
	case !r.passed(Critic):
		return StepCritique
	case r.Panel == nil || r.Panel.Verdict != Pass && !r.Accepted:
		return StepPanel
	default:
		return StepLand
	}
}

// Review returns the role's review in this round, or nil.
func (r Round) Review(role Role) *Review {
	if i := slices.IndexFunc(r.Reviews, func(review Review) bool { return review.Role == role }); i >= 0 {
		return &r.Reviews[i]
	}
	return nil
}

func (r Round) passed(role Role) bool {
	review := r.Review(role)
	return review != nil && review.Passes()
}

// Votes lists the panel's reviews so far, in the panel's order.
func (r Round) Votes() []Review {
	var votes []Review
	for _, role := range Panel() {
		if vote := r.Review(role); vote != nil {
			votes = append(votes, *vote)
		}
	}
	return votes
}

// Outcome sums up a round that every judge has seen: PASS where it would have
// landed, ESCALATE where the user would have had to decide, and otherwise FAIL.
func (r Round) Outcome() Verdict {
	if _, failed := r.Checks.Failure(); failed || !r.passed(Verifier) || !r.passed(Critic) || r.Panel == nil {
		return Fail
	}
	return r.Panel.Verdict
}

// Objections gives the reports of the panel members who voted against the story.
func (r Round) Objections() string {
	var text strings.Builder
	text.WriteString(Count(r.Votes()).explain() + "\n")
	for _, vote := range r.Votes() {
		switch {
		case vote.Passes():
		case vote.lean():
			fmt.Fprintf(&text, "\n%s voted FAIL with confidence %s.\n", vote.Judge(), vote.Confidence)
		default:
			fmt.Fprintf(&text, "\n%s voted FAIL with confidence %s:\n\n%s\n", vote.Judge(), vote.Confidence, vote.Report)
		}
	}
	if r.LeanReport != "" {
		fmt.Fprintf(&text, "\nOne reviewer cast all five votes, and wrote:\n\n%s\n", r.LeanReport)
	}
	return text.String()
}

func (r *Round) takeWork(result CallResult) {
	if result.Commit != "" {
		if result.Commit != r.Head {
			r.EarlierHeads = plus(r.EarlierHeads, r.Head)
		}
		r.Head, r.Draft = result.Commit, result.Draft
	}
	r.Attempted = r.Attempted || !result.Outcome.CutShort()
	r.CutOff = result.Outcome != Replied
	r.Notes = plus(r.Notes, result.Notes...)
	for _, refused := range result.Refused {
		r.Notes = plus(r.Notes, "The agent's CLI refused this tool call: "+refused)
	}
}
