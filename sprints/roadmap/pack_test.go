package roadmap_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/roadmap"
)

func TestPackKeepsOrderAndSize(t *testing.T) {
	t.Parallel()
	for seed := range uint64(200) {
		dice := rand.New(rand.NewPCG(seed, 0))
		features := make([]sprints.SizedFeature, 1+dice.IntN(12))
		for i := range features {
			features[i] = sprints.SizedFeature{Name: fmt.Sprint("f", i), Lines: 1 + dice.IntN(18_000)}
			for _, earlier := range features[:i] {
				if dice.IntN(4) == 0 {
					features[i].DependsOn = append(features[i].DependsOn, earlier.Name)
				}
			}
		}
		dice.Shuffle(len(features), func(i, j int) { features[i], features[j] = features[j], features[i] })
		packed, err := roadmap.Pack("q2", 1, features)
		if err == nil {
			err = packingFault(packed, features)
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func packingFault(packed sprints.Roadmap, features []sprints.SizedFeature) error {
	home, oversized := map[string]sprints.ID{}, 0
	for n, sprint := range packed.Sprints {
		if sprint.ID != sprints.ID(fmt.Sprintf("q2-s%d", n+1)) || sprint.Tokens > 75_000 && len(sprint.Features) > 1 {
			return fmt.Errorf("sprint %d is %+v", n+1, sprint)
		}
		if n > 0 && packed.Sprints[n-1].Tokens+sprint.Features[0].Tokens() <= 75_000 {
			return fmt.Errorf("%s would have fitted before %s", sprint.Features[0].Name, sprint.ID)
		}
		if sprint.Tokens > 100_000 {
			oversized++
		}
		for _, feature := range sprint.Features {
			for _, name := range feature.DependsOn {
				if home[name] != sprint.ID && !slices.Contains(sprint.DependsOn, home[name]) {
					return fmt.Errorf("%s does not come after %s", feature.Name, name)
				}
			}
			home[feature.Name] = sprint.ID
		}
	}
	if len(home) != len(features) || len(packed.Warnings) != oversized {
		return fmt.Errorf("%d of %d features are packed, with %d warnings for %d", len(home), len(features), len(packed.Warnings), oversized)
	}
	return nil
}

func TestPackRefuses(t *testing.T) {
	t.Parallel()
	for want, features := range map[string][]sprints.SizedFeature{
		"a depends on b, which is not a feature": {{Name: "a", DependsOn: []string{"b"}}},
		"cycle: a -> a":                          {{Name: "a", DependsOn: []string{"a"}}},
	} {
		if _, err := roadmap.Pack("q2", 1, features); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
