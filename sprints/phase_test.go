package sprints_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// gatekeeper follows the facts that the rules accepted, with books of its own,
// and objects to work or a move that trust and gates did not allow.
type gatekeeper struct {
	sprint    bool
	allGates  bool
	level     int
	phase     phases.Phase
	product   sprints.Hash
	values    map[measured]*float64
	approvals int
}

type measured struct {
	gate    gates.ID
	product sprints.Hash
}

var (
	phaseOrder = []phases.Phase{"prd", "plan", "design", "do", "iterate", "qa", "report", "archived"}
	// reach is the last phase that each level enters unasked.
	reach = []phases.Phase{"prd", "prd", "design", "report", "archived"}
	// floors are the thresholds of some judged gates, by the phase that they guard.
	floors = map[phases.Phase]map[gates.ID]float64{
		"plan": {"M8": 85}, "design": {"M4": 95, "M8": 85}, "do": {"M1": 90, "M2": 80, "M4": 95, "M7": 90},
		"iterate": {"M1": 90, "M2": 80, "M7": 90}, "qa": {"M1": 90, "M4": 95, "S1": 100}, "report": {"M1": 90, "M8": 85, "S1": 100},
	}
)

func levelOf(trust phases.Trust) int {
	return slices.Index([]phases.Trust{"L0", "L1", "L2", "L3", "L4"}, trust)
}

func (g *gatekeeper) see(after sprints.State, fact sprints.Fact) error {
	g.product = after.Product
	switch f := fact.(type) {
	case sprints.Opened:
		*g = gatekeeper{sprint: f.Purpose == sprints.ForSprint, allGates: f.AllGates, level: levelOf(after.Trust), phase: "prd", values: map[measured]*float64{}}
	case sprints.TrustChanged:
		g.level = levelOf(f.To)
	case sprints.GatesMeasured:
		for _, m := range f.Measurements {
			if m.Feature == "" && m.Method == "" {
				g.values[measured{m.Gate, g.product}] = m.Value
			}
		}
	case sprints.PhaseMoved:
		return g.move(f)
	case sprints.Designed:
		return g.in("a design", "design", "do", "iterate")
	case sprints.RoundOpened, sprints.Landed:
		return g.in("a lane", "do", "iterate")
	case sprints.Audited:
		return g.in("an audit", "qa")
	case sprints.RetroWritten:
		return g.in("a retro", "report")
	case sprints.Sealed, sprints.Closed:
		return g.in("the close", "archived")
	}
	return nil
}

func (g *gatekeeper) in(what string, phases ...phases.Phase) error {
	if g.sprint && !slices.Contains(phases, g.phase) {
		return fmt.Errorf("%s in the phase %s", what, g.phase)
	}
	return nil
}

func (g *gatekeeper) move(f sprints.PhaseMoved) error {
	from, to := slices.Index(phaseOrder, g.phase), slices.Index(phaseOrder, f.To)
	if to > from+1 && (g.phase != "do" || f.To != "qa") {
		return fmt.Errorf("a leap from %s to %s", g.phase, f.To)
	}
	if to > slices.Index(phaseOrder, reach[max(g.level, 0)]) {
		if g.approvals++; !f.Approved {
			return fmt.Errorf("a move to %s at L%d without approval", f.To, g.level)
		}
	}
	for gate, floor := range floors[g.phase] {
		if value := g.values[measured{gate, g.product}]; g.allGates && to > from && f.To != "iterate" && (value == nil || *value < floor) {
			return fmt.Errorf("a move out of %s past the gate %s", g.phase, gate)
		}
	}
	g.phase = f.To
	return nil
}

// Beside the journals as played, this tries them with a fact missing, forged or
// moved, and with any of the user's commands at any moment.
func TestNothingCrossesWithoutApprovalOrPastAGate(t *testing.T) {
	t.Parallel()
	approvals := 0
	sprinttest.ForSprints(t, 100, sprinttest.WithinReservation, func(t *testing.T, s sprinttest.Sprint) {
		how, events := "as played", s.Events
		for range 10 {
			var (
				state  sprints.State
				keeper gatekeeper
			)
			for _, event := range events {
				if next, err := state.Apply(event); err == nil {
					if err := keeper.see(next, event.Fact); err != nil {
						t.Fatalf("%s: %v", how, err)
					}
					state = next
				}
			}
			approvals += keeper.approvals
			if how, events = tamper(s); s.IntN(2) == 0 {
				how, events = "with the user's commands", meddled(s)
				witnessed(t, how, events)
			}
		}
	})
	if approvals < 200 {
		t.Errorf("only %d moves needed approval: the test needs plenty", approvals)
	}
}

// meddled strews the journal with what the user's commands record.
func meddled(s sprinttest.Sprint) (events []sprints.Event) {
	commands := []string{"phase-moved", "phase-moved", "phase-moved", "trust-changed", "iteration-asked", "answered", "backlog-edited", "measuring-asked", "resumed", "sealed", "closed"}
	for i, event := range s.Events {
		if s.IntN(10) == 0 {
			command := invent(s, s.States[i], commands[s.IntN(len(commands))])
			if moved, ok := command.Fact.(sprints.PhaseMoved); ok {
				moved.From = s.States[i].Phase
				command.Fact = moved
			}
			events = append(events, command)
		}
		events = append(events, event)
	}
	return events
}

func TestIterationsAreCapped(t *testing.T) {
	t.Parallel()
	capped := 0
	sprinttest.ForSprints(t, 200, sprinttest.WithinReservation, func(t *testing.T, s sprinttest.Sprint) {
		inARow := 0
		for before, fact := range s.Steps() {
			switch f := fact.(type) {
			case sprints.StoryAdded:
				if f.Iteration {
					inARow++
				}
			case sprints.Answered:
				if stop := before.Stops.Of(""); f.Story == "" && stop.AtGate() && stop.Cause == sprints.CauseExhausted {
					inARow = 0
					capped++
				}
			}
			if inARow > sprints.MaxIterations {
				t.Fatalf("%d iterations without a word from the user", inARow)
			}
		}
	})
	if capped == 0 {
		t.Error("no sprint used up its iterations")
	}
}
