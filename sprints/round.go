package sprints

import (
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/artifacts"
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
	// ByUser means that the user handed in Head in the implementer's place, and UserReport is what they said of it.
	ByUser     bool
	UserReport string
	// Parked is set once the implementer has asked something that needs a reply.
	Parked *Parked

	Claim       *pipeline.Claim
	Declaration *pipeline.Declaration
	pipeline.Results
	// Depth is the story's, as it was once this round had its proof.
	Depth pipeline.Depth
	// Artifacts are the files that the round's calls left as evidence.
	Artifacts artifacts.Sets

	// Landing is the commit that put the round's work on the sprint branch.
	Landing Hash
	// Filed means that its report has landed, and Resolution is why the user took it for completed.
	Filed      bool
	Resolution string
	// Recalled means that the user returned the lane to the plan.
	Recalled  bool
	Rejection *pipeline.Rejection

	// assignment is the story's, and tip the sprint's, as they were when this round opened.
	assignment int
	tip        Hash
	// overtakenBy is the tip that the round went back to merge, if it was overtaken.
	overtakenBy Hash
}

// Finished reports whether the round completed its story.
func (r Round) Finished() bool { return r.Landing != "" || r.Filed || r.Resolution != "" }

// Counts reports whether the round uses up an attempt. One that a message from the user
// ended does not, nor one that was overtaken: the next round goes on with its attempt.
func (r Round) Counts() bool {
	return r.Attempted && !r.Overtaken() && (r.Rejection == nil || r.Rejection.Step != pipeline.StepSteer)
}

func (r *Round) step() pipeline.Step {
	switch {
	case r.Rejection != nil:
		return pipeline.StepRework
	case r.Finished():
		return pipeline.StepLanded
	case r.Claim == nil:
		return pipeline.StepImplement
	default:
		return r.Step()
	}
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

// takeArtifacts ignores a reviewer that was still judging an earlier round's commit.
func (r *Round) takeArtifacts(call calls.Call) {
	if call.Role.Profile().Review == "" || r.Claim != nil && r.Claim.Commit == call.Commit {
		r.Artifacts = r.Artifacts.With(call.Result.Artifacts)
	}
}

// Conclude returns new results of a story's round together with what follows
// from them, so that both share a commit. It returns nothing if the round has
// meanwhile ended or stopped, as a step that runs beside this one can make it.
func Conclude(s State, story *Story, results ...Fact) ([]Fact, error) {
	if now := s.Story(story.ID); now != nil && (s.Stops.Of(now.ID) != nil || now.Step() == pipeline.StepRework) {
		return nil, nil
	}
	after, err := s.After(results...)
	if err != nil {
		return nil, err
	}
	return append(results, consequences(after.Story(story.ID))...), nil
}

// consequences returns what follows from the results that a round has, or nil while they decide nothing.
func consequences(story *Story) []Fact {
	round := story.Round()
	for _, rule := range round.Ready() {
		switch tally, complete := round.Count(); {
		case rule.Step == pipeline.StepProve && round.Proof != nil:
			return []Fact{SendBack(story, rule.Step, round.Proof.Refusal)}
		case rule.Step == pipeline.StepPanel && complete:
			return append([]Fact{PanelRuled{Story: story.ID, Tally: tally}}, afterCount(story, tally)...)
		}
		for _, review := range round.Reviews {
			if rule.Step != pipeline.StepPanel && !review.Passes() && round.Pipeline.StepOf(review.Role).Step == rule.Step {
				return []Fact{SentBack{Story: story.ID, Rejection: review.Rejection(rule.Step)}}
			}
		}
	}
	return nil
}

func afterCount(story *Story, tally pipeline.Tally) []Fact {
	switch tally.Verdict {
	case verdicts.Fail:
		return []Fact{SendBack(story, pipeline.StepPanel, story.Round().Objections())}
	case verdicts.Escalate:
		return []Fact{Blocked{Stop: Stop{Cause: CauseEscalated, Story: story.ID, Detail: story.Round().Objections()}}}
	case verdicts.Inconclusive:
		return []Fact{Blocked{Stop: Stop{Cause: CauseCouldNotRule, Story: story.ID, Detail: "No member of the panel had any confidence in its vote."}}}
	default:
		return nil
	}
}

// SendBack returns the fact that ends a story's round at a step.
func SendBack(story *Story, step pipeline.Step, reason string) Fact {
	return SentBack{Story: story.ID, Rejection: pipeline.Rejection{Step: step, Reason: reason}}
}

// HandIn returns the facts that record a claim, and send back one that is not
// done by its own verdict. For BLOCKED, why is the implementer's explanation.
func HandIn(story *Story, claim pipeline.Claim, why string) []Fact {
	facts := []Fact{Claimed{Story: story.ID, Claim: claim}}
	switch claim.Verdict {
	case verdicts.Stuck:
		stop := Stop{Cause: CauseStoryBlocked, Story: story.ID, Role: roles.Implementer, Detail: why}
		return append(facts, SendBack(story, pipeline.StepClaim, "The implementer reported BLOCKED."), Blocked{Stop: stop})
	case verdicts.Partial:
		return append(facts, SendBack(story, pipeline.StepClaim, "The implementer reported PARTIAL. Finish what remains."))
	default:
		return facts
	}
}
