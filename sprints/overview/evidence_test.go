package overview_test

import (
	"testing"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
)

func TestEvidenceKeepsEveryLaneAndTheLatestOfTheRest(t *testing.T) {
	sprinttest.ForMoments(t, func(t *testing.T, state sprints.State) {
		const limit = 2
		d := overview.Of(state, false, state.Updated).Evidence(limit)
		if len(d.Lanes) != len(state.Stories) || d.Audits.Total != len(state.Audits) || len(d.Audits.Items) != min(len(state.Audits), limit) {
			t.Fatalf("%d stories and %d audits give %d lanes and %+v", len(state.Stories), len(state.Audits), len(d.Lanes), d.Audits)
		}
		for i, lane := range d.Lanes {
			story, rounds := state.Stories[i], lane.Rounds.Items
			if len(rounds) != min(len(story.Rounds), limit) {
				t.Fatalf("%s has %d rounds, and shows %d", story.ID, len(story.Rounds), len(rounds))
			}
			if last := len(rounds) - 1; last >= 0 && (rounds[last].Number != lane.Rounds.Total || rounds[last].Landing != story.Round().Landing) {
				t.Errorf("the rounds of %s end with %+v", story.ID, rounds[last])
			}
		}
	})
}
