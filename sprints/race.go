package sprints

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Overtaken reports whether other work has landed that a story's commit lacks, and that
// the story has not been sent back for yet. To go back for that costs no attempt, and
// so each landing can give a story one more round at most.
func (s State) Overtaken(story *Story) bool {
	claim := story.Round().Claim
	if claim == nil || story.Round().Finished() || cmp.Or(claim.Shared, claim.Base) == s.Tip {
		return false
	}
	return !slices.ContainsFunc(story.Rounds, func(round Round) bool { return round.overtakenBy == s.Tip })
}

// Overtaken reports whether the round went back only because other work landed first.
func (r Round) Overtaken() bool { return r.Rejection != nil && r.Rejection.Overtaken }

// CatchingUp reports whether the story's round follows one that was overtaken.
func (s *Story) CatchingUp() bool {
	return len(s.Rounds) > 1 && s.previous().Overtaken() && !s.previous().Recalled
}

func (s *Story) previous() *Round { return &s.Rounds[len(s.Rounds)-2] }

// awaitsTurn reports whether a story that was overtaken waits for another to resolve a
// conflict in the same file. If both did so at once, one would conflict again.
func (s State) awaitsTurn(story *Story) bool {
	if story.Step() != pipeline.StepRework || !story.Round().Overtaken() || story.Taken() {
		return false
	}
	return slices.ContainsFunc(s.Stories, func(other *Story) bool {
		if other.Step() == pipeline.StepRework || !other.CatchingUp() || !other.inProgress() || !s.Runnable(other) {
			return false
		}
		return slices.ContainsFunc(other.previous().Rejection.Conflicts, func(file string) bool {
			return slices.Contains(story.Round().Rejection.Conflicts, file)
		})
	})
}

// OwedMerge returns the commit that a round has just been opened to merge, where that is
// all of its work and the merge queue has not tried it: the base branch for the story
// that brings it in, and the tip for one whose pull request GitHub cannot merge.
func (s State) OwedMerge(story *Story) Hash {
	switch round := story.Round(); {
	case round.ByUser || round.Attempted || round.CutOff || round.Draft != "":
		return ""
	case story.MergingBase() && len(story.Rounds) == 1:
		return story.Incoming
	case story.CatchingUp() && story.previous().Rejection.Step == pipeline.StepPull:
		return s.Tip
	default:
		return ""
	}
}

// ReviewedRound returns the round whose verdicts the story's present one may build on: the
// latest that passed every step, if it was then overtaken. Since then the story must have
// been its implementer's, and have gone back only for faults in resolving that.
func (s *Story) ReviewedRound() (_ Round, found bool) {
	if now := s.Round(); now.ByUser || now.Removal || now.Incoming != "" {
		return Round{}, false
	}
	for _, round := range slices.Backward(s.Earlier()) {
		switch {
		case round.Rejection == nil || round.Finished() || round.Recalled:
			return Round{}, false
		case round.Overtaken() && round.Step() == pipeline.StepLand:
			return round, round.Pipeline.Carries()
		case round.ByUser || !round.Overtaken() && !isOwnFault(round):
			return Round{}, false
		}
	}
	return Round{}, false
}

// isOwnFault reports whether a round went back for something that leaves the earlier
// verdicts standing. A request from a person does not, nor does a verdict that overturns one.
func isOwnFault(round Round) bool {
	rule, _ := round.Pipeline.Rule(round.Rejection.Step)
	return round.Rejection.Step != pipeline.StepSteer && round.Rejection.Step != pipeline.StepPull && rule.Carry != pipeline.CarryResolved
}

// validateResolution refuses a claim that builds on any verdicts but those of [Story.ReviewedRound].
func validateResolution(story *Story, claim pipeline.Claim) error {
	if claim.Resolves == nil {
		return nil
	}
	if reviewed, found := story.ReviewedRound(); !found || reviewed.Claim.Commit != claim.Resolves.Reviewed {
		return Refuse("%s has no verdicts on %s to carry over", story.ID, claim.Resolves.Reviewed.Short())
	}
	return nil
}

// carryVerdicts gives a round that has passed its proof the earlier verdicts that still hold.
func carryVerdicts(story *Story, round *Round) {
	reviewed, found := story.ReviewedRound()
	if !found || round.Claim.Resolves == nil || len(round.Reviews) > 0 {
		return
	}
	round.Carry(reviewed.Results, *round.Claim.Resolves)
	round.Artifacts = immutable.Append(reviewed.Artifacts, round.Artifacts...)
}
