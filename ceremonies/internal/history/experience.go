package history

import (
	"context"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
)

// How far back an estimate looks. Older sprints say less of today's project,
// and every journal that is read delays the start.
const (
	enoughSprints = 10
	enoughStories = 50
	maxJournals   = 30
)

// Experience sums up the latest sprints. No sprint should fail to start
// for the sake of its estimate, so what cannot be read is left out.
func Experience(ctx context.Context, repo *gitops.Repository, config config.Config) (experience sprints.Experience) {
	for state := range latestStates(ctx, repo, maxJournals) {
		experience = estimate.AddSprint(experience, state, config)
		if experience.Sprints >= enoughSprints || experience.Stories >= enoughStories {
			break
		}
	}
	return experience
}
