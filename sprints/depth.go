package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// PipelineFor returns what a story's current or next round has to pass.
func (s State) PipelineFor(story *Story) pipeline.Pipeline {
	if story.inProgress() && story.Round().Rejection == nil {
		return story.Round().Pipeline
	}
	return choosePipeline(&s, story, nil)
}

// choosePipeline picks the configured review depth, or another if the story needs a
// deeper one, or if only that one includes all the calls that are already paid for.
func choosePipeline(s *State, story *Story, paid []roles.Role) pipeline.Pipeline {
	switch {
	case !story.Output.IsCode():
		return s.Rules.Pipelines[pipeline.Report]
	case story.Dropped:
		return s.Rules.Pipelines[pipeline.Removal]
	}
	configured := pipeline.Name(s.Config.Review)
	for _, depth := range append([]pipeline.Name{configured}, pipeline.Depths()...) {
		// A journal from elsewhere can name any pipeline, such as the one that has only the checks.
		p, allowed := s.Rules.Pipelines[depth], story.Depth.Allows(depth)
		if allowed && !slices.ContainsFunc(paid, func(role roles.Role) bool { return !slices.Contains(p.Callers(), role) }) {
			return p
		}
	}
	return s.Rules.Pipelines[pipeline.Full]
}

// updatePipelines applies a changed review depth to the rounds in progress. A panel
// that has started keeps its depth, so that reloading the configuration wastes no call.
func updatePipelines(s *State) {
	for _, old := range s.Stories {
		if !old.inProgress() || old.Dropped || old.Round().Rejection != nil {
			continue
		}
		paid := immutable.Map(old.Round().Reviews, pipeline.Review.Author)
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

// raiseDepth has a story reviewed at least that deeply from now on. No reviewer
// of its round may have been called yet. The verdicts of a lighter review are
// not built on, so the whole story is then reviewed again.
func raiseDepth(s *State, story *Story, to pipeline.Depth) {
	story.Depth = story.Depth.Raise(to)
	if story.Depth.Name == "" {
		return
	}
	round := story.last()
	round.Depth = story.Depth
	round.Pipeline = choosePipeline(s, story, nil)
	if reviewed, found := story.ReviewedRound(); found && !story.Depth.Allows(pipeline.Name(reviewed.ReviewMode())) {
		whole := *round.Claim
		whole.Resolves = nil
		round.Claim = &whole
	}
}
