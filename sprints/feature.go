package sprints

import (
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// FeatureGroup is a named group of stories.
type FeatureGroup struct {
	Name    string
	Stories []*Story
}

// Groups lists the sprint's features: those that the user named, and any others in the backlog.
func (s State) Groups() []FeatureGroup {
	names := slices.Clone(s.Features)
	for _, story := range s.Stories {
		if story.Feature != "" && text.IndexFold(names, story.Feature) < 0 {
			names = append(names, story.Feature)
		}
	}
	groups := make([]FeatureGroup, len(names))
	for i, name := range names {
		groups[i] = FeatureGroup{name, s.Stories.where(func(story *Story) bool { return strings.EqualFold(story.Feature, name) })}
	}
	return groups
}

// Group returns the feature of that name, in any case.
func (s State) Group(name string) (FeatureGroup, error) {
	var names []string
	for _, group := range s.Groups() {
		if strings.EqualFold(group.Name, name) {
			return group, nil
		}
		names = append(names, group.Name)
	}
	if len(names) == 0 {
		return FeatureGroup{}, Refuse("%s has no features: `scrum feature add` names one", s.ID)
	}
	return FeatureGroup{}, Refuse("%s has no feature %.70q: it has %s", s.ID, name, text.List(names))
}

// Landed counts the feature's stories that have landed, and those that are still wanted.
func (g FeatureGroup) Landed() (landed, wanted int) {
	for _, story := range g.Stories {
		if story.Step() == pipeline.StepLanded {
			landed++
		}
		if !story.Dropped {
			wanted++
		}
	}
	return landed, wanted
}

// FeatureAdded names a feature, and moves some stories into it.
type FeatureAdded struct {
	Name    string            `json:"name"`
	Stories []backlog.StoryID `json:"stories,omitempty"`
}

func (f FeatureAdded) validate(s *State) error {
	if f.Name == "" {
		return Refuse("a feature needs a name")
	}
	if group, err := s.Group(f.Name); err == nil && len(f.Stories) == 0 {
		return Refuse("%s has the feature %s already: --stories moves stories into it", s.ID, group.Name)
	}
	return nil
}

func (f FeatureAdded) apply(s *State, _ time.Time) error {
	group, err := s.Group(f.Name)
	if err != nil {
		group.Name = f.Name
		s.Features = immutable.Append(s.Features, f.Name)
	}
	for _, id := range f.Stories {
		story, err := s.edit(id)
		if err != nil {
			return err
		}
		story.Feature = group.Name
	}
	return nil
}

// FeatureRemoved dissolves a feature. Its stories stay in the sprint.
type FeatureRemoved struct {
	Name string `json:"name"`
}

func (f FeatureRemoved) apply(s *State, _ time.Time) error {
	group, err := s.Group(f.Name)
	if err != nil {
		return err
	}
	s.Features = slices.DeleteFunc(slices.Clone(s.Features), func(name string) bool { return name == group.Name })
	for _, member := range group.Stories {
		story, _ := s.edit(member.ID)
		story.Feature = ""
	}
	return nil
}
