package measure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// ask has one gate-measurer judge all the gates, so that the code is read once.
func ask(ctx context.Context, s *session.Sprint, state sprints.State, gates []gates.Gate, feature string) (string, error) {
	if len(gates) == 0 {
		return "", nil
	}
	lacks := func(answer caller.Report) string {
		var lacking []string
		for _, gate := range gates {
			if _, lack := read(answer.Text, gate, state.Gates().Blank(gate, feature)); lack != "" && answer.Verdict != verdicts.NotMeasured {
				lacking = append(lacking, lack)
			}
		}
		return strings.Join(lacking, "; ")
	}
	answer, err := s.Caller.Ask(ctx, caller.Question{
		Assignee: calls.Assignee{Role: roles.GateMeasurer}, Task: templates.Measure, Lacks: lacks,
		With: func(p *templates.Prompt) { p.Gauging = data.NewGauging(gates, feature) },
	})
	return answer.Text, err
}

// read fills in a blank measurement from a report, and says what the report lacks for it.
func read(text string, gate gates.Gate, m gates.Measurement) (_ gates.Measurement, lack string) {
	m.Gaps = report.Gaps(text, gate.ID)
	for i, gap := range m.Gaps {
		m.Gaps[i].Kind = cmp.Or(gap.Kind, backlog.Fix)
	}
	figure, found := report.Gate(text, gate.ID)
	m.Evidence = figure.Evidence
	builtin := gate.ID.Builtin() && gate.Ask == ""
	switch {
	case found && figure.Value == nil && !figure.NotApplicable:
		// The measurer says that it could not, and why.
	case gate.ByHops():
		return readHops(text, m)
	case !found:
		lack = fmt.Sprintf("it has no line `- %s: <number> — <evidence>`", gate.ID)
	case figure.Evidence == "":
		lack = fmt.Sprintf("its line on %s gives no evidence", gate.ID)
	case figure.NotApplicable:
		if m.Waived = gate.ID == gates.Errors; !m.Waived {
			lack = fmt.Sprintf("%s cannot be waived, and needs a number or UNMEASURED", gate.ID)
		}
	case builtin && (*figure.Value < 0 || *figure.Value > 100):
		lack = fmt.Sprintf("%s is not between 0 and 100", gate.ID)
	default:
		m.Value = figure.Value
	}
	if lack != "" {
		m.Evidence = "the measurer's report cannot be used: " + lack
	}
	return m, lack
}

func readHops(text string, m gates.Measurement) (_ gates.Measurement, lack string) {
	m.Hops = slices.DeleteFunc(report.Hops(text), func(hop gates.Hop) bool { return hop.Evidence == "" })
	if len(m.Hops) < len(gates.HopIDs()) {
		lack = "it needs a line with a ruling and evidence for each of the hops H1 to H7"
		m.Evidence = "the measurer's report cannot be used: " + lack
		return m, lack
	}
	var rulings []string
	explained := len(m.Gaps) > 0
	for _, hop := range m.Hops {
		rulings = append(rulings, fmt.Sprintf("%s %s", hop.ID, hop.Verdict))
		if hop.Verdict == verdicts.Fail && !explained {
			m.Gaps = append(m.Gaps, gates.Gap{Text: fmt.Sprintf("Data gets from %s (%s) intact. It does not now: %s", hop.ID.Path(), hop.ID, hop.Evidence), Kind: backlog.Fix})
		}
	}
	if m.Value, m.Evidence = gates.HopShare(m.Hops), strings.Join(rulings, ", "); m.Value == nil {
		m.Evidence = "none of the seven hops applies to this project"
	}
	return m, ""
}
