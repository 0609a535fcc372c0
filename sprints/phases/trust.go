package phases

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
)

// Trust is how far a sprint goes without approval, from L0 to L4.
type Trust string

// Above is by how many levels this one is higher than the other.
func (t Trust) Above(other Trust) int {
	return slices.Index(TrustLevels(), t) - slices.Index(TrustLevels(), other)
}

// LastPhase is the last phase that a sprint enters without approval.
func (t Trust) LastPhase() Phase {
	switch t {
	case TrustL2:
		return Design
	case TrustL3:
		return Report
	case TrustL4:
		return Archived
	default:
		return PRD
	}
}

// NeedsApproval reports whether each move to that phase needs the user's approval.
func (t Trust) NeedsApproval(to Phase) bool { return to.After(t.LastPhase()) }

// Previews reports whether what the user measures by hand is only shown, and not recorded.
func (t Trust) Previews() bool { return t.Above(TrustL2) < 0 }

// The trust levels.
const (
	TrustL0 Trust = "L0"
	TrustL1 Trust = "L1"
	TrustL2 Trust = "L2"
	TrustL3 Trust = "L3"
	TrustL4 Trust = "L4"
)

// TrustLevels lists the levels, lowest first.
func TrustLevels() []Trust { return []Trust{TrustL0, TrustL1, TrustL2, TrustL3, TrustL4} }

// ParseTrust reads a level, in any case.
func ParseTrust(content string) (Trust, error) {
	if trust := Trust(strings.ToUpper(strings.TrimSpace(content))); slices.Contains(TrustLevels(), trust) {
		return trust, nil
	}
	return "", fmt.Errorf("%.60q is no trust level: use one of %s", content, text.List(TrustLevels()))
}
