package sprints

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Round is one pass of a story through its lane. Every verdict in it is about
// the one commit of its Claim.
type Round struct {
	// Removal marks a round that takes a dropped story off the branch.
	Removal bool
	// Incoming is the story's, as it was in this round.
	Incoming Hash
	// Output is the story's, as it was in this round.
	Output backlog.Output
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

	Claim       *pipeline.Claim
	Checks      pipeline.CheckResults
	Declaration *pipeline.Declaration
	Proof       *pipeline.Proof
	Probe       *pipeline.Probe
	Reviews     []pipeline.Review
	Panel       *pipeline.Tally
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
	Setback  *pipeline.Rejection
}

// Finished reports whether the round completed its story.
func (r Round) Finished() bool { return r.Landing != "" || r.Filed || r.Resolution != "" }

// Counts reports whether the round is an attempt. One that the user's own message ended is none.
func (r Round) Counts() bool {
	return r.Attempted && (r.Setback == nil || r.Setback.Step != pipeline.StepSteer)
}

func (r *Round) step() pipeline.Step {
	switch {
	case r.Setback != nil:
		return pipeline.StepRework
	case r.Finished():
		return pipeline.StepLanded
	case r.Claim == nil:
		return pipeline.StepImplement
	case !r.Output.IsCode() && !r.passed(roles.Verifier):
		return pipeline.StepVerify
	case !r.Output.IsCode():
		return pipeline.StepLand
	case !r.Checks.Passed():
		return pipeline.StepCheck
	case r.Removal:
		return pipeline.StepLand
	case r.Proof == nil || r.Proof.Refusal != "":
		return pipeline.StepProve
	case !r.passed(roles.Verifier):
		return pipeline.StepVerify
	case !r.passed(roles.Critic):
		return pipeline.StepCritique
	case r.Panel == nil || r.Panel.Verdict != verdicts.Pass && !r.Accepted:
		return pipeline.StepPanel
	default:
		return pipeline.StepLand
	}
}

// Review returns the role's review in this round, or nil.
func (r Round) Review(role roles.Role) *pipeline.Review {
	if i := slices.IndexFunc(r.Reviews, func(review pipeline.Review) bool { return review.Role == role }); i >= 0 {
		return &r.Reviews[i]
	}
	return nil
}

func (r Round) passed(role roles.Role) bool {
	review := r.Review(role)
	return review != nil && review.Passes()
}

// Votes lists the panel's reviews so far, in the panel's order.
func (r Round) Votes() []pipeline.Review {
	var votes []pipeline.Review
	for _, role := range roles.Panel() {
		if vote := r.Review(role); vote != nil {
			votes = append(votes, *vote)
		}
	}
	return votes
}

// Outcome sums up a round that every judge has seen: PASS where it would have
// landed, ESCALATE where the user would have had to decide, and otherwise FAIL.
func (r Round) Outcome() verdicts.Verdict {
	if _, failed := r.Checks.Failure(); failed || !r.passed(roles.Verifier) || !r.passed(roles.Critic) || r.Panel == nil {
		return verdicts.Fail
	}
	return r.Panel.Verdict
}

// Objections gives the reports of the panel members who voted against the story.
func (r Round) Objections() string {
	var text strings.Builder
	text.WriteString(pipeline.Count(r.Votes()).Explain() + "\n")
	for _, vote := range r.Votes() {
		switch {
		case vote.Passes():
		case vote.IsLean():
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

func (r *Round) takeWork(result calls.Result) {
	if result.Commit != "" {
		if result.Commit != r.Head {
			r.EarlierHeads = immutable.Append(r.EarlierHeads, r.Head)
		}
		r.Head, r.Draft = result.Commit, result.Draft
	}
	r.Attempted = r.Attempted || !result.Outcome.CutShort()
	r.CutOff = result.Outcome != calls.Replied
	r.Notes = immutable.Append(r.Notes, result.Notes...)
	for _, refused := range result.Refused {
		r.Notes = immutable.Append(r.Notes, "The agent's CLI refused this tool call: "+refused)
	}
}
