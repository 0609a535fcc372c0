package sprints

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/graph"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// The sizing rule of a master plan.
const (
	// DefaultLines is the size of a feature that nobody has estimated.
	DefaultLines = 5000
	// MaxLines bounds an estimate, far above any feature that a sprint could build.
	MaxLines = 10_000_000
	// sprintTokens is what one sprint may hold. It is filled only to sprintFill, to leave a margin.
	sprintTokens = 100_000
	sprintFill   = sprintTokens * 3 / 4
	// SprintLines is how many lines fill a sprint.
	SprintLines = sprintFill * 100 / 667
	// MaxPlannedSprints bounds a master plan.
	MaxPlannedSprints = 12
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
	names := make([]string, len(p.Features))
	for i, feature := range p.Features {
		names[i] = feature.Name
	}
	return names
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

// FeatureFault names an unknown dependency or a cycle among the features, or is "".
func FeatureFault(features []SizedFeature) string {
	var names []string
	needs := map[string][]string{}
	for _, feature := range features {
		names, needs[feature.Name] = append(names, feature.Name), feature.DependsOn
	}
	for _, feature := range features {
		for _, name := range feature.DependsOn {
			if !slices.Contains(names, name) {
				return fmt.Sprintf("%s depends on %s, which is no feature of the plan", feature.Name, name)
			}
		}
	}
	if cycle := graph.Cycle(names, func(name string) []string { return needs[name] }); cycle != nil {
		return "the features' dependencies form a cycle: " + strings.Join(cycle, " -> ")
	}
	return ""
}

// Pack fills sprints with the features in dependency order, and numbers them from first on.
func Pack(project ID, first int, features []SizedFeature) (Roadmap, error) {
	if fault := FeatureFault(features); fault != "" {
		return Roadmap{}, Refusal(fault)
	}
	var roadmap Roadmap
	home := map[string]ID{}
	for waiting := slices.Clone(features); len(waiting) > 0; {
		i := slices.IndexFunc(waiting, func(f SizedFeature) bool {
			return !slices.ContainsFunc(f.DependsOn, func(name string) bool { return home[name] == "" })
		})
		feature := waiting[i]
		waiting = slices.Delete(waiting, i, i+1)

		n := len(roadmap.Sprints)
		if n == 0 || roadmap.Sprints[n-1].Tokens+feature.Tokens() > sprintFill {
			roadmap.Sprints = append(roadmap.Sprints, PlannedSprint{ID: project.Planned(first + n)})
		}
		sprint := &roadmap.Sprints[len(roadmap.Sprints)-1]
		sprint.Features, sprint.Tokens, home[feature.Name] = append(sprint.Features, feature), sprint.Tokens+feature.Tokens(), sprint.ID
		for _, name := range feature.DependsOn {
			if home[name] != sprint.ID && !slices.Contains(sprint.DependsOn, home[name]) {
				sprint.DependsOn = append(sprint.DependsOn, home[name])
			}
		}
		if feature.Tokens() > sprintTokens {
			warning := fmt.Sprintf("%s comes to %d tokens, over the %d of a sprint. It has %s to itself, and is better split.", feature.Name, feature.Tokens(), sprintTokens, sprint.ID)
			roadmap.Warnings = append(roadmap.Warnings, warning)
		}
	}
	if n := len(roadmap.Sprints); n > MaxPlannedSprints {
		return Roadmap{}, refuse("the features fill %d sprints, and a master plan holds at most %d: plan fewer at a time", n, MaxPlannedSprints)
	}
	return roadmap, nil
}

// RoadmapWritten completes a master plan.
type RoadmapWritten struct {
	Roadmap Roadmap `json:"roadmap"`
	// Report is the planner's reasoning.
	Report string `json:"report,omitempty"`
}

func (f RoadmapWritten) validate(s *State) error {
	if s.Purpose != ForPlan || s.Roadmap != nil || len(f.Roadmap.Sprints) == 0 {
		return refuse("%s is no master plan that waits for its roadmap", s.ID)
	}
	return nil
}

func (f RoadmapWritten) apply(s *State, _ time.Time) error {
	s.Roadmap = &f
	s.Calls.Clear(calls.Assignee{Role: roles.MasterPlanner})
	return nil
}
