package sprints

import (
	"fmt"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
)

// SizedFeature is a feature of a master plan.
type SizedFeature struct {
	Name      string   `json:"name"`
	Lines     int      `json:"lines"`
	DependsOn []string `json:"depends_on,omitempty"`
	Summary   string   `json:"summary,omitempty"`
}

// Tokens is the feature's size by the rule: 6.67 tokens a line, rounded up.
func (f SizedFeature) Tokens() int { return (f.Lines*667 + 99) / 100 }

// PlannedSprint is one sprint of a master plan.
type PlannedSprint struct {
	ID        ID             `json:"id"`
	Features  []SizedFeature `json:"features"`
	Tokens    int            `json:"tokens"`
	DependsOn []ID           `json:"depends_on,omitempty"`
}

// Names lists the sprint's features.
func (p PlannedSprint) Names() []string {
	return immutable.Map(p.Features, func(feature SizedFeature) string { return feature.Name })
}

// Goal is what the sprint's product owner is asked for.
func (p PlannedSprint) Goal() string {
	goal := "Build " + text.List(p.Names()) + "\n"
	for _, feature := range p.Features {
		goal += strings.TrimSuffix(fmt.Sprintf("\n- %s: %s", feature.Name, feature.Summary), ": ")
	}
	return goal
}

// Roadmap is a master plan's sprints, each after those that it depends on.
type Roadmap struct {
	Sprints  []PlannedSprint `json:"sprints"`
	Warnings []string        `json:"warnings,omitempty"`
}

// RoadmapWritten completes a master plan.
type RoadmapWritten struct {
	Roadmap Roadmap `json:"roadmap"`
	// Report is the planner's reasoning.
	Report string `json:"report,omitempty"`
}

func (RoadmapWritten) apply(s *State, _ time.Time) error {
	return Refuse("%s is not a master plan, and takes no roadmap", s.ID)
}
