package gates

import (
	"math"
	"slices"

	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// HopID names one of the seven hops that data takes through a product and back.
type HopID string

// Path says from where to where the hop takes data.
func (id HopID) Path() string {
	layers := []string{"UI", "client", "API", "validation", "storage", "response", "client", "UI"}
	if i := slices.Index(HopIDs(), id); i >= 0 {
		return layers[i] + " to " + layers[i+1]
	}
	return ""
}

// Hop is a ruling on one hop: PASS, FAIL or NotApplicable.
type Hop struct {
	ID       HopID            `json:"id"`
	Verdict  verdicts.Verdict `json:"verdict"`
	Evidence string           `json:"evidence,omitempty"`
}

// HopIDs lists the hops in order.
func HopIDs() []HopID { return []HopID{"H1", "H2", "H3", "H4", "H5", "H6", "H7"} }

// HopShare is the percentage of the applicable hops that pass, or nil unless
// all seven have a ruling and one applies.
func HopShare(hops []Hop) *float64 {
	passed, applicable := 0.0, 0.0
	for _, hop := range hops {
		if hop.Verdict != verdicts.NotApplicable {
			applicable++
		}
		if hop.Verdict == verdicts.Pass {
			passed++
		}
	}
	if len(hops) < len(HopIDs()) || applicable == 0 {
		return nil
	}
	return new(percent(passed, applicable))
}

// percent rounds down, so that nothing short of all shows as 100.
func percent(part, whole float64) float64 { return math.Floor(1000*part/whole) / 10 }
