package sprints

import (
	"math"
	"slices"
	"time"
)

// Measurement is a gate's number on one product tree and one version of the plan.
type Measurement struct {
	Gate     GateID `json:"gate"`
	Product  Hash   `json:"product"`
	Revision int    `json:"revision"`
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

// Gap is one thing to mend, and the kind of story that would mend it.
type Gap struct {
	Text     string `json:"text"`
	Kind     Kind   `json:"kind,omitempty"`
	Critical bool   `json:"critical,omitempty"`
}

// GateResult is how a gate stands.
type GateResult string

// The results. A waived gate lets a sprint go on, and an unmeasured one never does.
const (
	GatePassed     GateResult = "passed"
	GateFailed     GateResult = "failed"
	GateWaived     GateResult = "waived"
	GateUnmeasured GateResult = "unmeasured"
)

func (m Measurement) result(bound Bound) GateResult {
	switch {
	case m.Waived && m.Gate == GateErrors:
		return GateWaived
	case m.Value == nil:
		return GateUnmeasured
	case bound.admits(*m.Value):
		return GatePassed
	default:
		return GateFailed
	}
}

// Blank returns the measurement of a gate on the sprint as it is now, with no number yet.
func (s State) Blank(gate Gate, feature string) Measurement {
	return Measurement{Gate: gate.ID, Product: s.Product, Revision: s.Planning.Revision, Feature: feature, Method: gate.Command + gate.Ask, Bound: gate.Bound}
}

// measurement returns the latest one that still holds.
func (s State) measurement(gate Gate, feature string) (Measurement, bool) {
	blank := s.Blank(gate, feature)
	for _, m := range slices.Backward(s.Measurements) {
		if m.Gate == blank.Gate && m.Product == blank.Product && m.Revision == blank.Revision && m.Feature == feature && m.Method == blank.Method {
			return m, true
		}
	}
	return blank, false
}

// HopID names one of the seven hops that data takes through a product and back.
type HopID string

// Hop is a ruling on one hop: PASS, FAIL or NotApplicable.
type Hop struct {
	ID       HopID   `json:"id"`
	Verdict  Verdict `json:"verdict"`
	Evidence string  `json:"evidence,omitempty"`
}

// HopIDs lists the hops in order.
func HopIDs() []HopID { return []HopID{"H1", "H2", "H3", "H4", "H5", "H6", "H7"} }

// Path says from where to where the hop takes data.
func (id HopID) Path() string {
	layers := []string{"UI", "client", "API", "validation", "storage", "response", "client", "UI"}
	if i := slices.Index(HopIDs(), id); i >= 0 {
		return layers[i] + " to " + layers[i+1]
	}
	return ""
}

// HopShare is the percentage of the applicable hops that pass, or nil unless
// all seven have a ruling and one applies.
func HopShare(hops []Hop) *float64 {
	passed, applicable := 0.0, 0.0
	for _, hop := range hops {
		if hop.Verdict != NotApplicable {
			applicable++
		}
		if hop.Verdict == Pass {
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

// MeasuringAsked means that the user asks for a measurement. A sprint that is halted
// makes the calls for it, and is halted again by their result.
type MeasuringAsked struct{}

func (MeasuringAsked) apply(s *State, _ time.Time) error {
	if s.Purpose != ForSprint {
		return refuse("%s is no sprint, and has no gates", s.ID)
	}
	if s.sealed {
		return refuse("%s has its close commit, and its gates are final", s.ID)
	}
	if s.Halt != nil {
		s.shelved, s.Halt = s.Halt, nil
	}
	s.byHand = true
	s.settle(Seat{Role: GateMeasurer})
	return nil
}

func (s *State) endMeasuring() {
	if s.Halt == nil {
		s.Halt = s.shelved
	}
	s.shelved, s.byHand = nil, false
	s.settle(Seat{Role: GateMeasurer})
}

// GatesMeasured puts measurements on record.
type GatesMeasured struct {
	Measurements []Measurement `json:"measurements"`
}

func (f GatesMeasured) apply(s *State, _ time.Time) error {
	if s.byHand && s.Trust.Previews() {
		return refuse("at trust %s, what the user measures is only a preview", s.Trust)
	}
	for _, m := range f.Measurements {
		if m.Product != s.Product || m.Revision != s.Planning.Revision {
			return refuse("the measurement of %s is not of the present product and plan", m.Gate)
		}
	}
	s.Measurements = plus(s.Measurements, f.Measurements...)
	s.renewGateStop()
	s.endMeasuring()
	return nil
}

// renewGateStop has a gate's stop say how the gates stand now, or lifts it.
func (s *State) renewGateStop() {
	if s.Block != nil && s.Block.AtGate() {
		if s.Block = nil; s.AtBoundary() {
			if stop := s.Boundary().Stop; stop.AtGate() {
				s.Block = &stop
			}
		}
	}
}

// GatesPreviewed ends a measurement that the user asked for, and records none.
type GatesPreviewed struct{}

func (GatesPreviewed) apply(s *State, _ time.Time) error {
	s.endMeasuring()
	return nil
}
