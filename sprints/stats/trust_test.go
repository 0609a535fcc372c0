package stats_test

import (
	"testing"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/stats"
)

func TestTrustScore(t *testing.T) {
	t.Parallel()
	landed := sprinttest.DriveTo(t, pipeline.StepLanded)
	if score := stats.ScoreTrust([]sprints.State{landed}); score.Score != nil {
		t.Errorf("an open sprint gives the score %v", *score.Score)
	}
	// It did not close, measured no gate and had no attempt: only its landing and its story count.
	score := stats.ScoreTrust([]sprints.State{sprinttest.Record(t, landed, sprints.Aborted{})})
	if *score.Score != 25 || score.Supports() != phases.TrustL1 {
		t.Errorf("the score is %v, for %s; want 25, for L1: %+v", *score.Score, score.Supports(), score.Parts)
	}
}
