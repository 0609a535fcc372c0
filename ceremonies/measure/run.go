package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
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
		return state, nil, sprints.Refusal(fmt.Sprintf("call %s still runs on the fleet: `scrum resume` collects it", state.Calls.Running[0].ID))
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
		return sprints.Refusal(fmt.Sprintf("nothing was measured (%s): %s", stop.Cause, stop.Detail))
	}
	return err
}
