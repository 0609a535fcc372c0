package sprints

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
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
	Declaration *pipeline.Declaration
	pipeline.Results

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
	default:
		return r.Step()
	}
}

// PipelineFor returns what a story's present or next round has to pass.
func (s State) PipelineFor(story *Story) pipeline.Pipeline {
	if story.underWay() && story.Round().Setback == nil {
		return story.Round().Pipeline
	}
	return choosePipeline(&s, story, nil)
}

// choosePipeline goes by the configured review depth, unless only another has all the calls that are paid for.
func choosePipeline(s *State, story *Story, paid []roles.Role) pipeline.Pipeline {
	switch {
	case !story.Output.IsCode():
		return s.Rules.Pipelines[pipeline.Report]
	case story.Dropped:
		return s.Rules.Pipelines[pipeline.Removal]
	}
	configured := cmp.Or(pipeline.Name(s.Config.Review), pipeline.Full)
	for _, depth := range append([]pipeline.Name{configured}, pipeline.Depths()...) {
		p, known := s.Rules.Pipelines[depth]
		if known && !slices.ContainsFunc(paid, func(role roles.Role) bool { return !slices.Contains(p.Callers(), role) }) {
			return p
		}
	}
	return s.Rules.Pipelines[pipeline.Full]
}

// refitPipelines has the rounds under way follow a changed review depth. A panel
// that has begun ends as it began, so that a reloaded configuration wastes no call.
func refitPipelines(s *State) {
	for _, old := range s.Stories {
		if !old.underWay() || old.Dropped || old.Round().Setback != nil {
			continue
		}
		var paid []roles.Role
		for _, review := range old.Round().Reviews {
			paid = append(paid, cmp.Or(review.By, review.Role))
		}
		for _, role := range s.Rules.Pipelines.Callers() {
			assignee := calls.Assignee{Role: role, Story: old.ID}
			replied := slices.ContainsFunc(s.Calls.Thread(assignee), func(call calls.Call) bool { return call.Result.Outcome == calls.Replied })
			if replied || slices.ContainsFunc(s.Calls.Running, func(call calls.Call) bool { return call.Assignee == assignee }) {
				paid = append(paid, role)
			}
		}
		story, _ := s.edit(old.ID)
		story.last().Pipeline = choosePipeline(s, story, paid)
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
