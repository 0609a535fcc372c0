package gates

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/oid"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// Set is a sprint's gates at one moment.
type Set struct {
	// All has the built-in gates first.
	All []Gate
	// Product and Revision say which of the Measurements still hold.
	Product      oid.Hash
	Revision     int
	Measurements []Measurement
	Progress     Progress
}

// Progress is what the free gates are computed from.
type Progress struct {
	// Criticals are the critical findings that are open on landed work.
	Criticals []Gap
	// Busy is the time for which jobs ran.
	Busy time.Duration
	// Wanted counts the stories that were not dropped, and Delivered those that have landed.
	Wanted, Delivered int
	// Merged means that the sprint has changed the product.
	Merged, Audited, RetroWritten bool
}

// Configure lays a configuration over the built-in gates. Without enforceAll, only the free and the configured ones are enforced.
func Configure(builtin []Gate, configured map[ID]Config, enforceAll bool) []Gate {
	all := slices.Clone(builtin)
	for _, id := range slices.Sorted(maps.Keys(configured)) {
		if c := configured[id]; !slices.ContainsFunc(builtin, func(gate Gate) bool { return gate.ID == id }) {
			all = append(all, Gate{ID: id, Title: cmp.Or(c.Ask, c.Command), Phases: []phases.Phase{phases.QA}})
		}
	}
	for i, gate := range all {
		gate.Enforced = enforceAll || gate.Free()
		if c, named := configured[gate.ID]; named {
			gate = c.over(gate)
		}
		all[i] = gate
	}
	return all
}

// Named returns the gate of that name, in any case.
func (s Set) Named(id ID) (Gate, error) {
	var known []ID
	for _, gate := range s.All {
		if strings.EqualFold(string(gate.ID), string(id)) {
			return gate, nil
		}
		known = append(known, gate.ID)
	}
	return Gate{}, fmt.Errorf("unknown gate %.60q: use one of %s", id, text.List(known))
}

// Of lists the gates that belong to leaving a phase, enforced or not.
func (s Set) Of(phase phases.Phase) []Gate {
	return slices.DeleteFunc(slices.Clone(s.All), func(gate Gate) bool { return !slices.Contains(gate.Phases, phase) })
}

// Guards lists the enforced gates of a phase. The last boundary also has any
// other that was measured on the final product, and fails.
func (s Set) Guards(phase phases.Phase) []Gate {
	return slices.DeleteFunc(slices.Clone(s.All), func(gate Gate) bool {
		if !gate.Enforced || slices.Contains(gate.Phases, phase) {
			return !gate.Enforced
		}
		return phase != phases.Report || gate.Free() || s.Reading(gate).Result != Failed
	})
}

// Blank returns the measurement of a gate on the sprint as it is now, with no number yet.
func (s Set) Blank(gate Gate, feature string) Measurement {
	return Measurement{Gate: gate.ID, Product: s.Product, Revision: s.Revision, Feature: feature, Method: gate.Command + gate.Ask, Bound: gate.Bound}
}

// measurement returns the latest one that still holds.
func (s Set) measurement(gate Gate, feature string) (Measurement, bool) {
	blank := s.Blank(gate, feature)
	for _, m := range slices.Backward(s.Measurements) {
		if m.Gate == blank.Gate && m.Product == blank.Product && m.Revision == blank.Revision && m.Feature == feature && m.Method == blank.Method {
			return m, true
		}
	}
	return blank, false
}

// Reading says how a gate stands on the present product. A free gate is computed anew.
func (s Set) Reading(gate Gate) Reading {
	if gate.Free() {
		return gate.Read(s.compute(gate))
	}
	m, _ := s.measurement(gate, "")
	return gate.Read(m)
}

// Readings lists the gates that the sprint enforces, or has measured on the present product.
func (s Set) Readings() []Reading {
	var readings []Reading
	for _, gate := range s.All {
		if reading := s.Reading(gate); gate.Enforced || reading.Result != Unmeasured {
			readings = append(readings, reading)
		}
	}
	return readings
}

// Notable is Readings, or nothing where only the free gates are enforced and none fails.
func (s Set) Notable() []Reading {
	readings := s.Readings()
	for _, reading := range readings {
		if gate, _ := s.Named(reading.Gate); !gate.Free() || reading.Result == Failed {
			return readings
		}
	}
	return nil
}

// Match is how M1 stands.
func (s Set) Match() Reading {
	gate, _ := s.Named(Match)
	return s.Reading(gate)
}

// DataFlow is how S1 stands for one feature.
func (s Set) DataFlow(feature string) Reading {
	gate, _ := s.Named(DataFlow)
	m, _ := s.measurement(gate, feature)
	return gate.Read(m)
}

func (s Set) compute(gate Gate) Measurement {
	m, progress := s.Blank(gate, ""), s.Progress
	switch gate.ID {
	case Critical:
		m.Gaps = s.openCriticals()
		m.Value = new(float64(len(m.Gaps)))
		m.Evidence = fmt.Sprintf("%d open", len(m.Gaps))
	case Hours:
		m.Value = new(math.Ceil(progress.Busy.Hours()*100) / 100)
		m.Evidence = "jobs ran for " + text.Duration(progress.Busy)
	case Complete:
		m.Evidence = "the audit has not passed yet"
		if progress.Audited {
			m.Value = new(percent(float64(progress.Delivered), float64(max(progress.Wanted, 1))))
			m.Evidence = fmt.Sprintf("%d of %d landed, and the audit passed", progress.Delivered, progress.Wanted)
		}
	default:
		m.Value, m.Evidence = s.reportStands()
	}
	return m
}

// openCriticals adds what the gate-measurer found in the present product to what the critic did.
func (s Set) openCriticals() []Gap {
	open := slices.Clone(s.Progress.Criticals)
	for _, gate := range s.All {
		if m, _ := s.measurement(gate, ""); !gate.Free() && s.Progress.Merged {
			open = append(open, immutable.Filter(m.Gaps, func(gap Gap) bool { return gap.Critical })...)
		}
	}
	return open
}

func (s Set) reportStands() (*float64, string) {
	if !s.Progress.RetroWritten {
		return nil, "the report is not written yet"
	}
	var lacking []ID
	for _, gate := range s.Guards(phases.Report) {
		if gate.ID != Report && s.Reading(gate).Stops() {
			lacking = append(lacking, gate.ID)
		}
	}
	if len(lacking) > 0 {
		return new(0.0), "not passed: " + text.List(lacking)
	}
	return new(1.0), "the retro is written, and every other gate passed"
}

// Unrecorded returns the measurements of those free gates among the readings that have changed since they were last recorded.
func (s Set) Unrecorded(readings []Reading) []Measurement {
	var changed []Measurement
	for _, reading := range readings {
		gate, _ := s.Named(reading.Gate)
		if last, found := s.measurement(gate, ""); gate.Free() && (!found || last.Evidence != reading.Evidence || last.Bound != reading.Bound) {
			changed = append(changed, reading.Measurement)
		}
	}
	return changed
}
