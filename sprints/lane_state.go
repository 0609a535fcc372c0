package sprints

import "github.com/scrum-cli/scrum/sprints/pipeline"

// LaneState is a story's state in one word.
type LaneState string

// The lane states.
const (
	LanePlanned    LaneState = "planned"
	LaneReady      LaneState = "ready"
	LaneActive     LaneState = "active"
	LaneBlocked    LaneState = "blocked"
	LaneInReview   LaneState = "in_review"
	LaneFixing     LaneState = "fixing"
	LaneMergeReady LaneState = "merge_ready"
	LaneCompleted  LaneState = "completed"
	LaneCancelled  LaneState = "cancelled"
)

// Lane returns the story's state in one word.
func (s State) Lane(story *Story) LaneState {
	switch step := story.Step(); {
	case s.Stops.Of(story.ID) != nil:
		return LaneBlocked
	case step == pipeline.StepLanded:
		return LaneCompleted
	case step == pipeline.StepCancelled:
		return LaneCancelled
	case step == pipeline.StepDesign, step == pipeline.StepQueued && len(s.Awaited(story)) > 0:
		return LanePlanned
	case step == pipeline.StepQueued:
		return LaneReady
	case step == pipeline.StepImplement && (len(story.Rounds) == 1 || story.Rounds[len(story.Rounds)-2].Recalled):
		return LaneActive
	case step == pipeline.StepImplement, step == pipeline.StepRework, step == pipeline.StepRevert:
		return LaneFixing
	case step == pipeline.StepLand:
		return LaneMergeReady
	default:
		return LaneInReview
	}
}
