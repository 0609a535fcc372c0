// Package measure gets the numbers of quality gates: from the program, from a
// shell command, or from a gate-measurer. It makes none up, and records none.
package measure

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/session"

	"github.com/scrum-cli/scrum/sprints/gates"
)

// Gates returns a measurement for each gate, in order, on the present product
// or on one feature of it. One that could not be made has no value, and says why.
func Gates(ctx context.Context, s *session.Sprint, list []gates.Gate, feature string) ([]gates.Measurement, error) {
	state := s.Journal.State()
	judged := slices.DeleteFunc(slices.Clone(list), func(gate gates.Gate) bool { return !gate.Judged() })
	text, err := ask(ctx, s, state, judged, feature)
	if err != nil {
		return nil, err
	}
	measurements := make([]gates.Measurement, len(list))
	for i, gate := range list {
		switch {
		case gate.Judged():
			measurements[i], _ = read(text, gate, state.Blank(gate, feature))
		case !gate.Free():
			if measurements[i], err = run(ctx, s, state, gate); err != nil {
				return nil, err
			}
		}
	}
	// The free gates come last, since they count what the others found and how long that took.
	after := s.Journal.State()
	after.Measurements = slices.Concat(after.Measurements, measurements)
	for i, gate := range list {
		if gate.Free() {
			measurements[i] = after.Reading(gate).Measurement
		}
	}
	return measurements, nil
}
