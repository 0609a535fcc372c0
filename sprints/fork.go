package sprints

import (
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// StoryInherited gives a story of a fork what it had in the sprint that it comes from.
type StoryInherited struct {
	Story  backlog.StoryID `json:"story"`
	Design *Design         `json:"design,omitempty"`
	// Head is its unlanded work, and Draft what was left uncommitted on that.
	Head  Hash `json:"head,omitempty"`
	Draft Hash `json:"draft,omitempty"`
}

func (f StoryInherited) validate(s *State) error {
	if s.ForkOf == "" || s.Phase != phases.PRD {
		return refuse("only a fork that has just opened carries work over")
	}
	// A lane that owes no commit is queued from the start.
	_, err := requireStep(s, f.Story, pipeline.StepDesign, pipeline.StepQueued)
	return err
}

func (f StoryInherited) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	story.Design, story.Inherited = f.Design, f
	return checkGraph(*s)
}

// Leftovers returns what a fork of the sprint starts with: a backlog of the
// stories that have not landed, dropped ones too, and their designs and work.
func Leftovers(s State) (stories backlog.Backlog, carried []StoryInherited) {
	stays := func(id backlog.StoryID) bool {
		return s.Story(id).Step() == pipeline.StepLanded || s.Story(id).Step() == pipeline.StepRevert
	}
	stories.Text = s.Backlog.Text
	for _, story := range s.Stories {
		if stays(story.ID) {
			stories.Text = strings.Replace(stories.Text, strings.TrimSpace(story.Text), "", 1)
			continue
		}
		spec, carry := story.Spec, StoryInherited{Story: story.ID}
		spec.External = slices.Concat(spec.External, immutable.Filter(spec.DependsOn, func(id backlog.StoryID) bool { return stays(id) }))
		spec.DependsOn = slices.DeleteFunc(slices.Clone(spec.DependsOn), stays)
		if stop := s.Stops.Of(story.ID); story.Design != nil && (stop == nil || stop.Cause != CauseHighRisk) {
			design := *story.Design
			design.DependsOn = slices.DeleteFunc(slices.Clone(design.DependsOn), stays)
			carry.Design = &design
		}
		if round := story.Round(); !round.Finished() && !round.Removal && !round.Recalled {
			carry.Head, carry.Draft = round.Head, round.Draft
		}
		stories.Stories, carried = append(stories.Stories, spec), append(carried, carry)
	}
	return stories, carried
}
