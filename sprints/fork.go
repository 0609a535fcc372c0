package sprints

import (
	"slices"
	"strings"
	"time"
)

// StoryInherited gives a story of a fork what it had in the sprint that it comes from.
type StoryInherited struct {
	Story  StoryID `json:"story"`
	Design *Design `json:"design,omitempty"`
	// Head is its unlanded work, and Draft what was left uncommitted on that.
	Head  Hash `json:"head,omitempty"`
	Draft Hash `json:"draft,omitempty"`
}

func (f StoryInherited) apply(s *State, _ time.Time) error {
	if s.ForkOf == "" || s.Phase != PhasePRD {
		return refuse("only a fork that has just opened carries work over")
	}
	// A lane that owes no commit is queued from the start.
	story, err := s.edit(f.Story, StepDesign, StepQueued)
	if err != nil {
		return err
	}
	story.Design, story.Inherited = f.Design, f
	return s.checkGraph()
}

// Leftovers returns what a fork of the sprint starts with: a backlog of the
// stories that have not landed, dropped ones too, and their designs and work.
func (s State) Leftovers() (backlog Backlog, carried []StoryInherited) {
	stays := func(id StoryID) bool { return s.Story(id).Step() == StepLanded || s.Story(id).Step() == StepRevert }
	backlog.Text = s.Backlog.Text
	for _, story := range s.Stories {
		if stays(story.ID) {
			backlog.Text = strings.Replace(backlog.Text, strings.TrimSpace(story.Text), "", 1)
			continue
		}
		spec, carry := story.Spec, StoryInherited{Story: story.ID}
		spec.External = slices.Concat(spec.External, where(spec.DependsOn, func(id StoryID) bool { return stays(id) }))
		spec.DependsOn = slices.DeleteFunc(slices.Clone(spec.DependsOn), stays)
		if story.Design != nil && (story.Block == nil || story.Block.Cause != CauseHighRisk) {
			design := *story.Design
			design.DependsOn = slices.DeleteFunc(slices.Clone(design.DependsOn), stays)
			carry.Design = &design
		}
		if round := story.Round(); !round.finished() && !round.Removal && !round.Recalled {
			carry.Head, carry.Draft = round.Head, round.Draft
		}
		backlog.Stories, carried = append(backlog.Stories, spec), append(carried, carry)
	}
	return backlog, carried
}
