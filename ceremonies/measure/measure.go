// Package measure gets the numbers of quality gates: from the program, from a
// shell command, or from a gate-measurer. It never invents a number.
package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// Options choose what to measure: the Gates, or else those of the Phase,
// or else those of the sprint's present phase.
type Options struct {
	Gates []gates.ID
	Phase phases.Phase
	// Feature narrows the measurement to one feature's stories.
	Feature string
	// Observe, if set, gets each new event with the state after it.
	Observe func(sprints.Event, sprints.State)
}

// Run measures gates of a sprint that is not running, and moves it nowhere.
// The readings are recorded unless the sprint's trust only previews.
func Run(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts Options) (state sprints.State, readings []gates.Reading, err error) {
	s, err := session.Open(ctx, repo, id, nil)
	if err != nil {
		return state, nil, err
	}
	defer s.Close()
	if err := s.Start(ctx); err != nil {
		return state, nil, err
	}
	state = s.Journal.State()
	chosen, feature, err := opts.choose(state)
	if err != nil {
		return state, nil, err
	}
	if len(state.Calls.Running) > 0 {
		return state, nil, sprints.Refuse("call %s still runs on the fleet: `scrum resume` collects it", state.Calls.Running[0].ID)
	}
	if slices.ContainsFunc(chosen, func(gate gates.Gate) bool { return !gate.Free() }) {
		if err := s.Runner.Ready(ctx, runner.UserCommits(state)); err != nil {
			return state, nil, err
		}
	}
	if err := s.Journal.Record(ctx, sprints.MeasuringAsked{}); err != nil {
		return state, nil, err
	}
	s.Journal.Observe = opts.Observe
	queue := mergequeue.Queue{Sprint: s}
	err = s.Supervise(ctx, queue.KeepPlan, func(ctx context.Context) (err error) {
		readings, err = readGates(ctx, s, chosen, feature)
		return err
	})
	return s.Journal.State(), readings, err
}

func (o Options) choose(state sprints.State) (chosen []gates.Gate, feature string, err error) {
	if _, err := state.After(sprints.MeasuringAsked{}); err != nil {
		return nil, "", err
	}
	if o.Feature != "" {
		group, err := state.Group(o.Feature)
		if err != nil {
			return nil, "", err
		}
		if landed, _ := group.Landed(); landed == 0 {
			return nil, "", sprints.Refusal("no story of " + group.Name + " has landed, so there is nothing to check yet")
		}
		feature = group.Name
	}
	for _, id := range o.Gates {
		gate, err := state.Gates().Named(id)
		if err != nil {
			return nil, "", err
		}
		if feature != "" && !gate.Judged() {
			return nil, "", sprints.Refusal("the command of " + gate.ID + " cannot look at one feature: leave out --feature")
		}
		if !slices.ContainsFunc(chosen, func(other gates.Gate) bool { return other.ID == gate.ID }) {
			chosen = append(chosen, gate)
		}
	}
	if phase := cmp.Or(o.Phase, state.Phase); len(o.Gates) == 0 {
		if chosen = state.Gates().Of(phase); len(chosen) == 0 {
			return nil, "", sprints.Refusal("the phase " + phase + " has no gates: name one with --gate")
		}
	}
	if len(state.Stories) == 0 && slices.ContainsFunc(chosen, gates.Gate.Judged) {
		return nil, "", sprints.Refusal(state.ID + " has no backlog to measure yet: `scrum start` writes one")
	}
	return chosen, feature, nil
}

func readGates(ctx context.Context, s *session.Sprint, chosen []gates.Gate, feature string) ([]gates.Reading, error) {
	measurements, err := Gates(ctx, s, chosen, feature)
	if err != nil {
		// The sprint goes back to how it stood: it was not the sprint that stopped.
		return nil, errors.Join(asRefusal(err), s.Journal.Record(ctx, sprints.GatesPreviewed{}))
	}
	readings := make([]gates.Reading, len(chosen))
	for i, gate := range chosen {
		readings[i] = gate.Read(measurements[i])
	}
	return readings, s.Journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		if state.Trust.Previews() {
			return []sprints.Fact{sprints.GatesPreviewed{}}, nil
		}
		return []sprints.Fact{sprints.GatesMeasured{Measurements: measurements}}, nil
	})
}

// asRefusal turns a stop into a refusal, which leaves the sprint's own stops as they are.
func asRefusal(err error) error {
	if errors.Is(err, context.Canceled) {
		err = &sprints.Stop{Cause: sprints.CauseInterrupted, Detail: "The call was ended."}
	}
	if stop, ok := errors.AsType[*sprints.Stop](err); ok {
		return sprints.Refuse("nothing was measured (%s): %s", stop.Cause, stop.Detail)
	}
	return err
}

// Gates returns a measurement for each gate, in order, on the present product
// or on one feature of it. One that could not be made has no value, and says why.
func Gates(ctx context.Context, s *session.Sprint, chosen []gates.Gate, feature string) ([]gates.Measurement, error) {
	state := s.Journal.State()
	judged := immutable.Filter(chosen, gates.Gate.Judged)
	text, err := ask(ctx, s, state, judged, feature)
	if err != nil {
		return nil, err
	}
	measurements := make([]gates.Measurement, len(chosen))
	for i, gate := range chosen {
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
	for i, gate := range chosen {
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
	if _, err := product.Of(ctx, s.Repo, state, state.Tip); err != nil {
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
		With: func(p *data.Prompt) { p.Gauging = data.NewGauging(gates, feature) },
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
	m.Value = gates.HopShare(m.Hops)
	m.Evidence = strings.Join(rulings, ", ")
	if m.Value == nil {
		m.Evidence = "none of the seven hops applies to this project"
	}
	return m, ""
}
