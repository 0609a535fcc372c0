package sprints

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// maxFeatureName is in bytes.
const maxFeatureName = 64

// ParseFeatures reads names of features, which keep their spelling and count once.
func ParseFeatures(names []string) ([]string, error) {
	var features []string
	for _, name := range names {
		name = strings.TrimSpace(name)
		unfit := func(r rune) bool {
			return !unicode.In(r, unicode.L, unicode.N, unicode.M) && !strings.ContainsRune("-_.", r)
		}
		if name == "" || len(name) > maxFeatureName || strings.ContainsFunc(name, unfit) {
			return nil, fmt.Errorf(`%.70q is no name for a feature: use one word of letters, digits, "-", "_" and ".", such as csv-export`, name)
		}
		if indexFold(features, name) < 0 {
			features = append(features, name)
		}
	}
	return features, nil
}

// FeatureGroup is a named group of stories.
type FeatureGroup struct {
	Name    string
	Stories []*Story
}

// Groups lists the sprint's features: those that the user named, and any others in the backlog.
func (s State) Groups() []FeatureGroup {
	names := slices.Clone(s.Features)
	for _, story := range s.Stories {
		if story.Feature != "" && indexFold(names, story.Feature) < 0 {
			names = append(names, story.Feature)
		}
	}
	groups := make([]FeatureGroup, len(names))
	for i, name := range names {
		groups[i] = FeatureGroup{name, s.storiesWhere(func(story *Story) bool { return strings.EqualFold(story.Feature, name) })}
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
		return FeatureGroup{}, refuse("%s has no features: `scrum feature add` names one", s.ID)
	}
	return FeatureGroup{}, refuse("%s has no feature %.70q: it has %s", s.ID, name, joined(names))
}

// Landed counts the feature's stories that have landed, and those that are still wanted.
func (g FeatureGroup) Landed() (landed, wanted int) {
	for _, story := range g.Stories {
		if story.Step() == StepLanded {
			landed++
		}
		if !story.Dropped {
			wanted++
		}
	}
	return landed, wanted
}

// DataFlow is how S1 stands for one feature.
func (s State) DataFlow(feature string) Reading {
	gate, _ := s.Gate(GateDataFlow)
	m, _ := s.measurement(gate, feature)
	return gate.Read(m)
}

// FeatureAdded names a feature, and moves some stories into it.
type FeatureAdded struct {
	Name    string    `json:"name"`
	Stories []StoryID `json:"stories,omitempty"`
}

func (f FeatureAdded) apply(s *State, _ time.Time) error {
	group, err := s.Group(f.Name)
	switch {
	case f.Name == "":
		return refuse("a feature needs a name")
	case err != nil:
		group.Name, s.Features = f.Name, plus(s.Features, f.Name)
	case len(f.Stories) == 0:
		return refuse("%s has the feature %s already: --stories moves stories into it", s.ID, group.Name)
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
