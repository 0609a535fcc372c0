// Package measure gets the numbers of quality gates: from the program, from a
// shell command, or from a gate-measurer. It makes none up.
package measure

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/templates"
)

// Gates returns a measurement for each gate, in order, on the present product
// or on one feature of it. One that could not be made has no value, and says why.
func Gates(ctx context.Context, s *session.Sprint, list []gates.Gate, feature string) ([]gates.Measurement, error) {
	state := s.Journal.State()
	judged := immutable.Filter(list, gates.Gate.Judged)
	text, err := ask(ctx, s, state, judged, feature)
	if err != nil {
		return nil, err
	}
	measurements := make([]gates.Measurement, len(list))
	for i, gate := range list {
		switch {
		case gate.Judged():
			measurements[i], _ = read(text, gate, state.Gates().Blank(gate, feature))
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
			measurements[i] = after.Gates().Reading(gate).Measurement
		}
	}
	return measurements, nil
}

// loneNumber matches a line that is a number and nothing else, so that none is picked out of prose.
var loneNumber = regexp.MustCompile(`(?m)^[ \t]*([-+]?(?:\d+\.?\d*|\.\d+))[ \t]*%?[ \t\r]*$`)

// run has a gate's command print its number, on a clean checkout of the product.
func run(ctx context.Context, s *session.Sprint, state sprints.State, gate gates.Gate) (gates.Measurement, error) {
	m := state.Gates().Blank(gate, "")
	// No ref holds the tree, so a prune may have taken it since the journal named it.
	if _, err := product.Tree(ctx, s.Repo, state.Tip); err != nil {
		return m, err
	}
	check := job.Check{Label: "gate", Checks: config.Checks{{Name: string(gate.ID), Command: gate.Command}}}
	run, err := s.Caller.Try(ctx, caller.Subject{Product: state.Product, Parent: state.Tip}, check)
	if err != nil {
		return m, err
	}
	result := run.Checks[len(run.Checks)-1]
	printed := "printed nothing"
	if result.Output != "" {
		printed = "printed: " + templates.Line(result.Output)
	}
	numbers := loneNumber.FindAllStringSubmatch(result.Output, -1)
	switch {
	case result.Exit != 0:
		m.Evidence = fmt.Sprintf("`%s` exited with %d, and %s", result.Command, result.Exit, printed)
	case len(numbers) == 0:
		m.Evidence = fmt.Sprintf("no line of the output is just a number: `%s` %s", result.Command, printed)
	default:
		m.Evidence = fmt.Sprintf("`%s` %s", result.Command, printed)
		if value, err := strconv.ParseFloat(numbers[len(numbers)-1][1], 64); err == nil {
			m.Value = &value
		}
	}
	return m, nil
}
