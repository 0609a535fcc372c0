package roadmap

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/graph"
	"github.com/scrum-cli/scrum/sprints"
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

// FeatureFault names an unknown dependency or a cycle among the features, or is "".
func FeatureFault(features []sprints.SizedFeature) string {
	var names []string
	needs := map[string][]string{}
	for _, feature := range features {
		names = append(names, feature.Name)
		needs[feature.Name] = feature.DependsOn
	}
	for _, feature := range features {
		for _, name := range feature.DependsOn {
			if !slices.Contains(names, name) {
				return fmt.Sprintf("%s depends on %s, which is not a feature of the plan", feature.Name, name)
			}
		}
	}
	if cycle := graph.Cycle(names, func(name string) []string { return needs[name] }); cycle != nil {
		return "the features' dependencies form a cycle: " + strings.Join(cycle, " -> ")
	}
	return ""
}

// Pack fills sprints with the features in dependency order, and numbers them from first on.
func Pack(project sprints.ID, first int, features []sprints.SizedFeature) (sprints.Roadmap, error) {
	if fault := FeatureFault(features); fault != "" {
		return sprints.Roadmap{}, sprints.Refusal(fault)
	}
	var roadmap sprints.Roadmap
	home := map[string]sprints.ID{}
	for waiting := slices.Clone(features); len(waiting) > 0; {
		i := slices.IndexFunc(waiting, func(f sprints.SizedFeature) bool {
			return !slices.ContainsFunc(f.DependsOn, func(name string) bool { return home[name] == "" })
		})
		feature := waiting[i]
		waiting = slices.Delete(waiting, i, i+1)

		n := len(roadmap.Sprints)
		if n == 0 || roadmap.Sprints[n-1].Tokens+feature.Tokens() > sprintFill {
			roadmap.Sprints = append(roadmap.Sprints, sprints.PlannedSprint{ID: project.Planned(first + n)})
		}
		sprint := &roadmap.Sprints[len(roadmap.Sprints)-1]
		sprint.Features = append(sprint.Features, feature)
		sprint.Tokens += feature.Tokens()
		home[feature.Name] = sprint.ID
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
		return sprints.Roadmap{}, sprints.Refuse("the features fill %d sprints, and a master plan holds at most %d: plan fewer at a time", n, MaxPlannedSprints)
	}
	return roadmap, nil
}
