package gates

import (
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/oid"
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

// Gap is one thing to mend, and the kind of story that would mend it.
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
	Title  string `json:"title"`
	Result Result `json:"result"`
	Held   bool   `json:"held"`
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
	return Reading{Measurement: m, Title: g.Title, Result: m.Judge(g.Bound), Held: g.Held}
}
