package view

import (
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
)

// describeControl tells of trust, gates and the user's own changes. A move that needed nobody is no news.
func describeControl(fact sprints.Fact, state sprints.State) string {
	switch f := fact.(type) {
	case sprints.PhaseMoved:
		if f.Approved || state.AllGates {
			return Move(f)
		}
	case sprints.TrustChanged:
		return fmt.Sprintf("the user set the trust to %s", f.To)
	case sprints.GatesMeasured:
		var parts []string
		for _, m := range f.Measurements {
			gate, _ := state.Gates().Named(m.Gate)
			if reading := gate.Read(m); !gate.Free() || reading.Stops() {
				parts = append(parts, strings.Replace(fmt.Sprintf("%s %s %s", m.Gate, reading.Shown(), reading.Result), " - ", " ", 1))
			}
		}
		if len(parts) > 0 {
			return "gates: " + strings.Join(parts, ", ")
		}
	case sprints.PlanReturned:
		return "the plan goes back to its authors, with the gate's findings"
	case sprints.BacklogEdited:
		return "the user edited the backlog: " + text.Count(len(f.Backlog.Stories), "story")
	}
	return ""
}

// Move says from where to where a sprint moved.
func Move(move sprints.PhaseMoved) string {
	text := fmt.Sprintf("moved from %s to %s", move.From, move.To)
	if move.Approved {
		text += ", with your approval"
	}
	return text
}
