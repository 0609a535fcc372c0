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

func (f ReportFiled) validate(s *State) error {
	story, err := requireStep(s, f.Story, pipeline.StepLand)
	if err != nil {
		return err
	}
	if story.Output.IsCode() {
		return refuse("%s owes a commit, and no report takes its place", story.ID)
	}
	return requireHeeded(*s, story)
}

func (f ReportFiled) apply(s *State, _ time.Time) error {
	_, round, err := s.editClaimed(f.Story)
	if err != nil {
		return err
	}
	round.Filed = true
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
