package sprints

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Reading is how a gate stands now, by the present threshold.
type Reading struct {
	Measurement
	Title  string     `json:"title"`
	Result GateResult `json:"result"`
	Held   bool       `json:"held"`
}

// Stops reports whether the reading would keep a sprint from leaving a phase.
func (r Reading) Stops() bool { return r.Result == GateFailed || r.Result == GateUnmeasured }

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
	return Reading{Measurement: m, Title: g.Title, Result: m.result(g.Bound), Held: g.Held}
}

// Reading says how a gate stands on the present product. A free gate is computed anew.
func (s State) Reading(gate Gate) Reading {
	if gate.Free() {
		return gate.Read(s.compute(gate))
	}
	m, _ := s.measurement(gate, "")
	return gate.Read(m)
}

// Readings lists the gates that the sprint holds, or has measured on the present product.
func (s State) Readings() []Reading {
	var readings []Reading
	for _, gate := range s.Gates() {
		if reading := s.Reading(gate); s.Purpose == ForSprint && (gate.Held || reading.Result != GateUnmeasured) {
			readings = append(readings, reading)
		}
	}
	return readings
}

// NotableReadings is Readings, or nothing where only the free gates are held and none fails.
func (s State) NotableReadings() []Reading {
	readings := s.Readings()
	for _, reading := range readings {
		if gate, _ := s.Gate(reading.Gate); !gate.Free() || reading.Result == GateFailed {
			return readings
		}
	}
	return nil
}

// ExitReadings lists the gates that the sprint has to pass to move to a phase.
func (s State) ExitReadings(to Phase) []Reading {
	var readings []Reading
	for _, gate := range s.guards(s.Phase) {
		if s.leaves(to) {
			readings = append(readings, s.Reading(gate))
		}
	}
	return readings
}

// guards lists the held gates of a phase. The last boundary also has any
// other that was measured on the final product, and fails.
func (s State) guards(phase Phase) []Gate {
	return slices.DeleteFunc(s.Gates(), func(gate Gate) bool {
		if !gate.Held || slices.Contains(gate.Phases, phase) {
			return !gate.Held
		}
		return phase != PhaseReport || gate.Free() || s.Reading(gate).Result != GateFailed
	})
}

// lapsed reports whether a gate that let the sprint into its last phase no
// longer passes, by a later measurement or threshold, before the close commit.
func (s State) lapsed() bool {
	return s.Phase == PhaseArchived && !s.sealed && slices.ContainsFunc(s.guards(PhaseReport), func(gate Gate) bool { return s.Reading(gate).Stops() })
}

func (s State) compute(gate Gate) Measurement {
	m := s.Blank(gate, "")
	switch gate.ID {
	case GateCritical:
		m.Gaps = s.openCriticals()
		m.Value, m.Evidence = new(float64(len(m.Gaps))), fmt.Sprintf("%d open", len(m.Gaps))
	case GateHours:
		var busy Duration
		for _, spent := range s.Busy {
			busy += spent
		}
		m.Value, m.Evidence = new(math.Ceil(time.Duration(busy).Hours()*100)/100), "jobs ran for "+busy.String()
	case GateComplete:
		wanted := len(s.wanted())
		if m.Evidence = "the audit has not passed yet"; s.audited {
			m.Value = new(percent(float64(len(s.Delivered())), float64(max(wanted, 1))))
			m.Evidence = fmt.Sprintf("%d of %d landed, and the audit passed", len(s.Delivered()), wanted)
		}
	default:
		m.Value, m.Evidence = s.reportStands()
	}
	return m
}

// openCriticals lists what the critic holds against stories whose earlier work
// is on the branch, and what the gate-measurer found in the present product.
func (s State) openCriticals() []Gap {
	var open []Gap
	for _, story := range s.Stories {
		if len(story.Landings()) == 0 || story.Step() == StepCancelled {
			continue
		}
		for _, round := range slices.Backward(story.Rounds) {
			if review := round.Review(Critic); review != nil {
				for _, finding := range review.Findings {
					if finding.Severity == Critical {
						open = append(open, Gap{Text: fmt.Sprintf("%s: %s", story.ID, finding.Text), Kind: Fix, Critical: true})
					}
				}
				break
			}
		}
	}
	for _, gate := range s.Gates() {
		if m, _ := s.measurement(gate, ""); !gate.Free() && len(s.History) > 0 {
			open = append(open, where(m.Gaps, func(gap Gap) bool { return gap.Critical })...)
		}
	}
	return open
}

func (s State) reportStands() (*float64, string) {
	if s.Retro == nil {
		return nil, "the report is not written yet"
	}
	var lacking []GateID
	for _, gate := range s.guards(PhaseReport) {
		if gate.ID != GateReport && s.Reading(gate).Stops() {
			lacking = append(lacking, gate.ID)
		}
	}
	if len(lacking) > 0 {
		return new(0.0), "not passed: " + joined(lacking)
	}
	return new(1.0), "the retro is written, and every other gate passed"
}
