package sprints

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// downgradeScore is the trust score that lets a sprint fall by two levels at once.
const downgradeScore = 80

// TrustChanged sets a sprint's level, or that of a master plan's sprints to come. One that changes nothing is recorded too.
type TrustChanged struct {
	From   phases.Trust `json:"from"`
	To     phases.Trust `json:"to"`
	Reason string       `json:"reason,omitempty"`
	// Score is the repository's trust score at the time, if it had one.
	Score  *float64 `json:"score,omitempty"`
	Forced bool     `json:"forced,omitempty"`
}

func (f TrustChanged) validate(s *State) error {
	if s.Purpose != ForSprint {
		return refuse("%s is no sprint, and has no trust level", s.ID)
	}
	if f.From != s.Trust || !slices.Contains(phases.TrustLevels(), f.To) {
		return refuse("the trust of %s is %s, and cannot go from %q to %q", s.ID, s.Trust, f.From, f.To)
	}
	if f.From.Above(f.To) >= 2 && !f.Forced && (f.Score == nil || *f.Score < downgradeScore) {
		score := "there is no finished sprint to compute one from"
		if f.Score != nil {
			score = fmt.Sprintf("it is %.0f", *f.Score)
		}
		return refuse("a fall from %s to %s needs a trust score of %d, and %s: go down one level, or run `scrum trust %s --to %[2]s --force`", f.From, f.To, downgradeScore, score, s.ID)
	}
	return nil
}

func (f TrustChanged) apply(s *State, _ time.Time) error {
	s.Trust, s.TrustChanges = f.To, immutable.Append(s.TrustChanges, f)
	if !s.Trust.NeedsApproval(s.NextPhase()) {
		s.Stops.liftApproval()
	}
	return nil
}
