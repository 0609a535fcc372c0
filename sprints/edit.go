package sprints

import (
	"slices"
	"strings"
	"time"
)

// BacklogEdited is the user's own version of the backlog. A story whose lane
// has started stays as it is; any other that changes is designed again.
type BacklogEdited struct {
	Backlog Backlog `json:"backlog"`
}

func (f BacklogEdited) apply(s *State, _ time.Time) error {
	switch {
	case s.Purpose != ForSprint:
		return refuse("%s is no sprint, and has no backlog to edit", s.ID)
	case len(s.Running) > 0:
		return refuse("call %s has no result yet: `scrum resume` collects it", s.Running[0].ID)
	case s.sealed:
		return refuse("%s has its close commit, and its backlog is final", s.ID)
	}
	for _, story := range s.storiesWhere((*Story).Released) {
		i := slices.IndexFunc(f.Backlog.Stories, func(spec Spec) bool { return spec.ID == story.ID })
		if i < 0 || !story.says(f.Backlog.Stories[i]) {
			return refuse("work on %s has started, so it has to stay as it is: add another story, or drop it with `scrum answer --story %[1]s --drop`", story.ID)
		}
	}
	if err := s.takeBacklog(f.Backlog); err != nil {
		return err
	}
	s.Planning.ByUser, s.Planning.Edits, s.Block = true, s.Planning.Edits+1, nil
	s.liftApproval()
	s.reopen()
	return nil
}

// Released reports whether the story's lane has started, and has not been recalled.
func (s *Story) Released() bool { return len(s.Rounds) > 0 && !s.last().Recalled }

func (s *Story) says(spec Spec) bool {
	return strings.TrimSpace(s.Text) == strings.TrimSpace(spec.Text)
}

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
	if fault := s.dependencyFault(); fault != "" {
		return Refusal(fault)
	}
	return nil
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
		spec.External = slices.Concat(spec.External, slices.DeleteFunc(slices.Clone(spec.DependsOn), func(id StoryID) bool { return !stays(id) }))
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
