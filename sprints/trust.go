package sprints

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Trust is how far a sprint goes without approval, from L0 to L4.
type Trust string

// The trust levels.
const (
	TrustL0 Trust = "L0"
	TrustL1 Trust = "L1"
	TrustL2 Trust = "L2"
	TrustL3 Trust = "L3"
	TrustL4 Trust = "L4"
)

// downgradeScore is the trust score that lets a sprint fall by two levels at once.
const downgradeScore = 80

// TrustLevels lists the levels, lowest first.
func TrustLevels() []Trust { return []Trust{TrustL0, TrustL1, TrustL2, TrustL3, TrustL4} }

// ParseTrust reads a level, in any case.
func ParseTrust(text string) (Trust, error) {
	if trust := Trust(strings.ToUpper(strings.TrimSpace(text))); slices.Contains(TrustLevels(), trust) {
		return trust, nil
	}
	return "", fmt.Errorf("%.60q is no trust level: use one of %s", text, joined(TrustLevels()))
}

// Above is by how many levels this one is higher than the other.
func (t Trust) Above(other Trust) int {
	return slices.Index(TrustLevels(), t) - slices.Index(TrustLevels(), other)
}

// LastPhase is the last phase that a sprint enters without approval.
func (t Trust) LastPhase() Phase {
	switch t {
	case TrustL2:
		return PhaseDesign
	case TrustL3:
		return PhaseReport
	case TrustL4:
		return PhaseArchived
	default:
		return PhasePRD
	}
}

// NeedsApproval reports whether each move to that phase needs the user's approval.
func (t Trust) NeedsApproval(to Phase) bool { return to.After(t.LastPhase()) }

// Previews reports whether what the user measures by hand is only shown, and not recorded.
func (t Trust) Previews() bool { return t.Above(TrustL2) < 0 }

// TrustChanged sets a sprint's level, or that of a master plan's sprints to come. One that changes nothing is recorded too.
type TrustChanged struct {
	From   Trust  `json:"from"`
	To     Trust  `json:"to"`
	Reason string `json:"reason,omitempty"`
	// Score is the repository's trust score at the time, if it had one.
	Score  *float64 `json:"score,omitempty"`
	Forced bool     `json:"forced,omitempty"`
}

func (f TrustChanged) apply(s *State, _ time.Time) error {
	if s.Purpose != ForSprint && s.Purpose != ForPlan {
		return refuse("%s is no sprint, and has no trust level", s.ID)
	}
	if f.From != s.Trust || !slices.Contains(TrustLevels(), f.To) {
		return refuse("the trust of %s is %s, and cannot go from %q to %q", s.ID, s.Trust, f.From, f.To)
	}
	if s.Purpose == ForSprint && f.From.Above(f.To) >= 2 && !f.Forced && (f.Score == nil || *f.Score < downgradeScore) {
		score := "there is no finished sprint to compute one from"
		if f.Score != nil {
			score = fmt.Sprintf("it is %.0f", *f.Score)
		}
		return refuse("a fall from %s to %s needs a trust score of %d, and %s: go down one level, or run `scrum trust %s --to %[2]s --force`", f.From, f.To, downgradeScore, score, s.ID)
	}
	s.Trust, s.TrustChanges = f.To, plus(s.TrustChanges, f)
	if !s.Trust.NeedsApproval(s.Next()) {
		s.liftApproval()
	}
	return nil
}
