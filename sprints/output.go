package sprints

import (
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// ReportFiled lands a lane's report as evidence, after its verifier has passed it.
type ReportFiled struct {
	Story backlog.StoryID `json:"story"`
}

func (f ReportFiled) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, pipeline.StepLand)
	if err != nil {
		return err
	}
	if story.Output.IsCode() {
		return refuse("%s owes a commit, and no report takes its place", story.ID)
	}
	if err := s.requireHeeded(story); err != nil {
		return err
	}
	story.last().Filed = true
	s.reopen()
	return nil
}

// Completion says how a lane came to count as completed.
type Completion string

// The completions.
const (
	ByMerge  Completion = "merged"
	ByReport Completion = "reported"
	ByHand   Completion = "resolved"
)

// Completion is empty until the lane is completed.
func (s *Story) Completion() Completion {
	switch round := s.Round(); {
	case s.Step() != pipeline.StepLanded:
		return ""
	case round.Resolution != "":
		return ByHand
	case round.Filed:
		return ByReport
	default:
		return ByMerge
	}
}
