package sprints

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Awaited lists the stories that must finish before this one starts: its
// dependencies, or for a dropped story those that were built on it.
func (s State) Awaited(story *Story) []backlog.StoryID {
	others := story.Dependencies()
	if story.Dropped {
		others = s.Stories.dependents(story.ID)
	}
	return slices.DeleteFunc(others, func(id backlog.StoryID) bool { return !s.Story(id).Unfinished() })
}

// Dispatch returns the lanes to start beside the active ones. A story starts
// when the stories it waits for have finished, no active story shares its files,
// and the budget covers it on top of what the active lanes still need.
func (s State) Dispatch(active []backlog.StoryID) []backlog.StoryID {
	if s.Stops.Halt() != nil || len(active) >= s.Config.Parallel {
		return nil
	}
	lanes := slices.Clone(active)
	for _, story := range s.Stories.byUrgency() {
		if len(lanes) == s.Config.Parallel {
			break
		}
		if !s.Runnable(story) || slices.Contains(lanes, story.ID) {
			continue
		}
		clashes := slices.ContainsFunc(lanes, func(id backlog.StoryID) bool { return story.sharesFiles(s.Story(id)) })
		if !clashes && (story.inProgress() || story.Dropped || story.Taken() || canFundLane(&s, lanes)) {
			lanes = append(lanes, story.ID)
		}
	}
	return lanes[len(active):]
}

// Runnable reports whether the story has lane work that waits for nobody.
func (s State) Runnable(story *Story) bool {
	return story.Unfinished() && story.Step() != pipeline.StepDesign && s.Stops.Of(story.ID) == nil && len(s.Awaited(story)) == 0 && !s.awaitsTurn(story)
}

// Rivals lists the stories under way that share a file with this one.
func (s State) Rivals(story *Story) []backlog.StoryID {
	var ids []backlog.StoryID
	for _, other := range s.Stories {
		if other.ID != story.ID && other.inProgress() && s.Runnable(other) && other.sharesFiles(story) {
			ids = append(ids, other.ID)
		}
	}
	return ids
}

// StoriesReleased releases lanes that are ready, ahead of the driver.
type StoriesReleased struct {
	Stories []backlog.StoryID `json:"stories"`
}

func (f StoriesReleased) validate(s *State) error {
	ready := s.Releasable()
	for i, id := range f.Stories {
		if !slices.Contains(ready, id) || slices.Contains(f.Stories[:i], id) {
			return Refuse("%s is not ready to be released", id)
		}
		if err := (RoundOpened{Story: id}).validate(s); err != nil {
			return err
		}
	}
	return nil
}

func (f StoriesReleased) apply(s *State, at time.Time) error {
	for _, id := range f.Stories {
		if err := (RoundOpened{Story: id}).apply(s, at); err != nil {
			return err
		}
	}
	s.Version++
	return nil
}

// Releasable lists the lanes that a driver would release now, beside those under way.
func (s State) Releasable() []backlog.StoryID {
	active := s.Stories.where(func(story *Story) bool { return story.inProgress() && s.Runnable(story) }).IDs()
	return slices.DeleteFunc(s.Dispatch(active), func(id backlog.StoryID) bool { return s.Story(id).Step() != pipeline.StepQueued })
}
