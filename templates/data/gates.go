package data

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/gates"
)

// Readings lists the gates that the sprint enforces, or has measured on the present product.
func (s Sprint) Readings() []Reading { return immutable.Map(s.state.Gates().Readings(), newReading) }

// Iterations counts the stories that were added to raise the gate M1.
func (s Sprint) Iterations() int { return s.state.Stories.Iterations() }

// Approvals lists the moves between phases that the user approved.
func (s Sprint) Approvals() []Move {
	return immutable.Map(s.state.Approvals(), func(m sprints.Move) Move {
		return Move{From: string(m.From), To: string(m.To), Reason: m.Reason}
	})
}

// TrustChanges lists the user's changes to the trust level.
func (s Sprint) TrustChanges() []Move {
	return immutable.Map(s.state.TrustChanges, func(c sprints.TrustChanged) Move {
		return Move{From: string(c.From), To: string(c.To), Reason: c.Reason, Forced: c.Forced}
	})
}

// Move is a change of phase or of trust level.
type Move struct {
	From, To, Reason string
	Forced           bool
}

// Reading is how a gate stands.
type Reading struct {
	// Shown is its number or a dash, and Bound where it passes, as in "at least 90".
	Gate, Title, Shown, Bound, Result, Evidence string
	Hops                                        []Hop
	Gaps                                        []Gap
}

func newReading(r gates.Reading) Reading {
	return Reading{
		Gate: string(r.Gate), Title: r.Title, Shown: r.Shown(), Bound: r.Bound.String(), Result: string(r.Result), Evidence: r.Evidence,
		Hops: immutable.Map(r.Hops, newHop),
		Gaps: immutable.Map(r.Gaps, func(g gates.Gap) Gap { return Gap{Text: g.Text} }),
	}
}

// Gap is something that lowers a gate's number.
type Gap struct {
	Text string
}

// Hop is a ruling on one step of the data flow.
type Hop struct {
	ID                HopID
	Verdict, Evidence string
}

func newHop(h gates.Hop) Hop {
	return Hop{ID: HopID(h.ID), Verdict: string(h.Verdict), Evidence: h.Evidence}
}

// HopID names a step of the data flow, as in "H1".
type HopID string

// Path says from where to where the hop takes data.
func (id HopID) Path() string { return gates.HopID(id).Path() }

// Gauging is what a gate-measurer is to measure.
type Gauging struct {
	Gates []Gate
	// Feature is set where only its stories count.
	Feature string
	// Hops are those to rule on, if a gate needs them.
	Hops []HopID
}

// NewGauging asks for the gates, on one feature or with none on the whole sprint.
func NewGauging(wanted []gates.Gate, feature string) Gauging {
	gauging := Gauging{Feature: feature}
	for _, gate := range wanted {
		gauging.Gates = append(gauging.Gates, Gate{ID: string(gate.ID), Ask: gate.Ask, ByHops: gate.ByHops()})
	}
	if slices.ContainsFunc(wanted, gates.Gate.ByHops) {
		gauging.Hops = immutable.Map(gates.HopIDs(), func(id gates.HopID) HopID { return HopID(id) })
	}
	return gauging
}

// Gate is a quality gate.
type Gate struct {
	// Ask is the question of a gate that the user defined.
	ID, Ask string
	// ByHops means that its number is computed from the rulings on the hops.
	ByHops bool
}
