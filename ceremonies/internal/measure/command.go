package measure

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/scrum-cli/scrum/ceremonies/internal/session"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/templates"
)

// loneNumber matches a line that is a number and nothing else, so that none is picked out of prose.
var loneNumber = regexp.MustCompile(`(?m)^[ \t]*([-+]?(?:\d+\.?\d*|\.\d+))[ \t]*%?[ \t\r]*$`)

// run has a gate's command print its number, on a clean checkout of the product.
func run(ctx context.Context, s *session.Sprint, state sprints.State, gate gates.Gate) (gates.Measurement, error) {
	m := state.Blank(gate, "")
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
