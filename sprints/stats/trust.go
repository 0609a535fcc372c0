package stats

import (
	"math"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// TrustScore says how well a repository's finished sprints have gone, from 0 to 100.
type TrustScore struct {
	// Score is nil where no sprint has finished.
	Score   *float64    `json:"score"`
	Sprints int         `json:"sprints"`
	Parts   []ScorePart `json:"parts"`
}

// ScorePart is the share of some cases that went well.
type ScorePart struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight"`
	// Good of all the Cases did what Counts says.
	Good   int    `json:"good"`
	Cases  int    `json:"cases"`
	Counts string `json:"counts"`
}

// Points is what the part adds to the score. A part without cases earns none.
func (p ScorePart) Points() float64 {
	return 100 * p.Weight * float64(p.Good) / float64(max(p.Cases, 1))
}

func (p *ScorePart) count(good bool) {
	p.Cases++
	if good {
		p.Good++
	}
}

// ScoreTrust computes the score from those of the sprints that have finished.
func ScoreTrust(history []sprints.State) TrustScore {
	completion := ScorePart{Name: "completion", Weight: 0.25, Counts: "finished sprints closed with a tag"}
	measurements := ScorePart{Name: "gates", Weight: 0.20, Counts: "gate measurements passed"}
	rollbacks := ScorePart{Name: "rollbacks", Weight: 0.15, Counts: "landings were neither reopened nor reverted"}
	guards := ScorePart{Name: "guards", Weight: 0.15, Counts: "attempts were not refused for a false claim, a weakened check or a hollow test"}
	efficiency := ScorePart{Name: "efficiency", Weight: 0.15, Counts: "attempts landed"}
	overrides := ScorePart{Name: "overrides", Weight: 0.10, Counts: "stories needed no decision of the user's"}

	for _, s := range history {
		if !s.Finished() || !s.IsSprint() {
			continue
		}
		completion.count(s.Closed())
		for _, m := range s.Measurements {
			if m.Value != nil {
				measurements.count(m.Judge(m.Bound) == gates.Passed)
			}
		}
		decided := map[backlog.StoryID]bool{}
		for _, decision := range s.Decisions {
			decided[decision.Story] = decided[decision.Story] || decision.Choice != sprints.Explain
		}
		for _, story := range s.Stories {
			overrides.count(!decided[story.ID])
			for _, round := range story.Landings() {
				rollbacks.count(round.Rejection == nil && !story.Dropped)
			}
			for _, round := range story.Rounds {
				if round.Counts() && !round.Removal {
					guards.count(round.Rejection == nil || round.Rejection.Step != pipeline.StepClaim && round.Rejection.Step != pipeline.StepProve)
					efficiency.count(round.Finished())
				}
			}
		}
	}

	score := TrustScore{Sprints: completion.Cases, Parts: []ScorePart{completion, measurements, rollbacks, guards, efficiency, overrides}}
	if score.Sprints > 0 {
		sum := 0.0
		for _, part := range score.Parts {
			sum += part.Points()
		}
		score.Score = new(math.Round(sum))
	}
	return score
}

// Supports is the highest level that the score speaks for. It is advice, and limits nothing.
func (t TrustScore) Supports() phases.Trust {
	level := 0
	for _, least := range []float64{20, 40, 65, 85} {
		if t.Score != nil && *t.Score >= least {
			level++
		}
	}
	return phases.TrustLevels()[level]
}
