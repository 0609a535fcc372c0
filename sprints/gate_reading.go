package sprints

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Reading says how a gate stands on the present product. A free gate is computed anew.
func (s State) Reading(gate gates.Gate) gates.Reading {
	if gate.Free() {
		return gate.Read(s.compute(gate))
	}
	m, _ := s.measurement(gate, "")
	return gate.Read(m)
}

// Readings lists the gates that the sprint holds, or has measured on the present product.
func (s State) Readings() []gates.Reading {
	var readings []gates.Reading
	for _, gate := range s.Gates() {
		if reading := s.Reading(gate); s.Purpose == ForSprint && (gate.Held || reading.Result != gates.Unmeasured) {
			readings = append(readings, reading)
		}
	}
	return readings
}

// NotableReadings is Readings, or nothing where only the free gates are held and none fails.
func (s State) NotableReadings() []gates.Reading {
	readings := s.Readings()
	for _, reading := range readings {
		if gate, _ := s.Gate(reading.Gate); !gate.Free() || reading.Result == gates.Failed {
			return readings
		}
	}
	return nil
}

// ExitReadings lists the gates that the sprint has to pass to move to a phase.
func (s State) ExitReadings(to phases.Phase) []gates.Reading {
	var readings []gates.Reading
	for _, gate := range s.Guards(s.Phase) {
		if s.leaves(to) {
			readings = append(readings, s.Reading(gate))
		}
	}
	return readings
}

// Guards lists the held gates of a phase. The last boundary also has any
// other that was measured on the final product, and fails.
func (s State) Guards(phase phases.Phase) []gates.Gate {
	return slices.DeleteFunc(s.Gates(), func(gate gates.Gate) bool {
		if !gate.Held || slices.Contains(gate.Phases, phase) {
			return !gate.Held
		}
		return phase != phases.Report || gate.Free() || s.Reading(gate).Result != gates.Failed
	})
}

// lapsed reports whether a gate that let the sprint into its last phase no
// longer passes, by a later measurement or threshold, before the close commit.
func (s State) lapsed() bool {
	return s.Phase == phases.Archived && !s.sealed && slices.ContainsFunc(s.Guards(phases.Report), func(gate gates.Gate) bool { return s.Reading(gate).Stops() })
}

func (s State) compute(gate gates.Gate) gates.Measurement {
	m := s.Blank(gate, "")
	switch gate.ID {
	case gates.Critical:
		m.Gaps = s.openCriticals()
		m.Value, m.Evidence = new(float64(len(m.Gaps))), fmt.Sprintf("%d open", len(m.Gaps))
	case gates.Hours:
		var busy config.Duration
		for _, spent := range s.Busy {
			busy += spent
		}
		m.Value, m.Evidence = new(math.Ceil(time.Duration(busy).Hours()*100)/100), "jobs ran for "+busy.String()
	case gates.Complete:
		wanted := len(s.wanted())
		if m.Evidence = "the audit has not passed yet"; s.audited {
			m.Value = new(gates.Percent(float64(len(s.Delivered())), float64(max(wanted, 1))))
			m.Evidence = fmt.Sprintf("%d of %d landed, and the audit passed", len(s.Delivered()), wanted)
		}
	default:
		m.Value, m.Evidence = s.reportStands()
	}
	return m
}

// openCriticals lists what the critic holds against stories whose earlier work
// is on the branch, and what the gate-measurer found in the present product.
func (s State) openCriticals() []gates.Gap {
	var open []gates.Gap
	for _, story := range s.Stories {
		if len(story.Landings()) == 0 || story.Step() == pipeline.StepCancelled {
			continue
		}
		for _, round := range slices.Backward(story.Rounds) {
			if round.Review(roles.Critic) != nil {
				for _, finding := range round.Findings() {
					if finding.Severity == verdicts.Critical {
						open = append(open, gates.Gap{Text: fmt.Sprintf("%s: %s", story.ID, finding.Text), Kind: backlog.Fix, Critical: true})
					}
				}
				break
			}
		}
	}
	for _, gate := range s.Gates() {
		if m, _ := s.measurement(gate, ""); !gate.Free() && len(s.History) > 0 {
			open = append(open, immutable.Filter(m.Gaps, func(gap gates.Gap) bool { return gap.Critical })...)
		}
	}
	return open
}

func (s State) reportStands() (*float64, string) {
	if s.Retro == nil {
		return nil, "the report is not written yet"
	}
	var lacking []gates.ID
	for _, gate := range s.Guards(phases.Report) {
		if gate.ID != gates.Report && s.Reading(gate).Stops() {
			lacking = append(lacking, gate.ID)
		}
	}
	if len(lacking) > 0 {
		return new(0.0), "not passed: " + text.List(lacking)
	}
	return new(1.0), "the retro is written, and every other gate passed"
}
