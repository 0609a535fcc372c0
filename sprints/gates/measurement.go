package gates

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/oid"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Measurement is a gate's number on one product tree and one version of the plan.
type Measurement struct {
	Gate     ID       `json:"gate"`
	Product  oid.Hash `json:"product"`
	Revision int      `json:"revision"`
	// Feature is set where only that feature was looked at, which passes no gate.
	Feature string `json:"feature,omitempty"`
	// Method is the command or the question of the time, and Bound the threshold.
	Method string `json:"method,omitempty"`
	Bound  Bound  `json:"bound"`

	// Value is nil where the gate could not be measured, or was Waived.
	Value *float64 `json:"value"`
	// Waived means that there were no logs to count runtime errors in.
	Waived   bool   `json:"waived,omitempty"`
	Evidence string `json:"evidence,omitempty"`
	Hops     []Hop  `json:"hops,omitempty"`
	// Gaps are what keeps the number from being perfect.
	Gaps []Gap `json:"gaps,omitempty"`
}

// Judge compares the measurement with a threshold.
func (m Measurement) Judge(bound Bound) Result {
	switch {
	case m.Waived && m.Gate == Errors:
		return Waived
	case m.Value == nil:
		return Unmeasured
	case bound.admits(*m.Value):
		return Passed
	default:
		return Failed
	}
}

// Gap is one thing to fix, and the kind of story that would fix it.
type Gap struct {
	Text     string       `json:"text"`
	Kind     backlog.Kind `json:"kind,omitempty"`
	Critical bool         `json:"critical,omitempty"`
}

// Result is how a gate stands.
type Result string

// The results. A waived gate lets a sprint go on, and an unmeasured one never does.
const (
	Passed     Result = "passed"
	Failed     Result = "failed"
	Waived     Result = "waived"
	Unmeasured Result = "unmeasured"
)

// Reading is how a gate stands now, by the present threshold.
type Reading struct {
	Measurement
	Title    string `json:"title"`
	Result   Result `json:"result"`
	Enforced bool   `json:"held"`
}

// Stops reports whether the reading would keep a sprint from leaving a phase.
func (r Reading) Stops() bool { return r.Result == Failed || r.Result == Unmeasured }

// Shown is the reading's number, or a dash.
func (r Reading) Shown() string {
	if r.Value == nil {
		return "-"
	}
	return plainNumber(*r.Value)
}

func (r Reading) String() string {
	text := fmt.Sprintf("%s (%s) is %s", r.Gate, r.Title, r.Result)
	if r.Value != nil {
		text = fmt.Sprintf("%s (%s) is %s, and has to be %s", r.Gate, r.Title, r.Shown(), r.Bound)
	}
	return strings.TrimSuffix(text+": "+r.Evidence, ": ")
}

// Read judges a measurement by the gate's threshold.
func (g Gate) Read(m Measurement) Reading {
	m.Bound = g.Bound
	return Reading{Measurement: m, Title: g.Title, Result: m.Judge(g.Bound), Enforced: g.Enforced}
}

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
