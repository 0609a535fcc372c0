package sprints

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Control is the part of a State that holds the phase, and the trust changes and
// measurements that decide how far the sprint may go.
type Control struct {
	// Phase is empty for a journal that is not a sprint's.
	Phase        phases.Phase
	Moves        []Move
	TrustChanges []TrustChanged
	Measurements []gates.Measurement

	// iterating means that the user asked for a full match, and
	// iterationsFrom counts the iterations before the current set.
	iterating      bool
	iterationsFrom int
	// userMeasuring means that the user's own measurement is under way.
	userMeasuring bool
}

func (c Control) building() bool { return c.Phase == phases.Do || c.Phase == phases.Iterate }

// leaves reports whether a move declares the current phase done. Going to fix something does not.
func (c Control) leaves(to phases.Phase) bool {
	return to.After(c.Phase) && to != phases.Iterate
}

// Approvals lists the moves that the user approved.
func (c Control) Approvals() []Move {
	return immutable.Filter(c.Moves, func(move Move) bool { return move.Approved })
}

// Controlled reports whether the sprint has notable gate results, approvals, trust
// changes or backlog edits.
func Controlled(s State) bool {
	return len(s.Gates().Notable())+len(s.Approvals())+len(s.TrustChanges)+s.Planning.Edits > 0
}

// Move is a boundary that was crossed, and the trust level at the time.
type Move struct {
	PhaseMoved
	Trust phases.Trust `json:"trust"`
	Time  time.Time    `json:"time"`
}

// usualMoves are open to the user. The driver also goes back wherever reopened work leads.
var usualMoves = map[phases.Phase][]phases.Phase{
	phases.PRD:     {phases.Plan},
	phases.Plan:    {phases.Design},
	phases.Design:  {phases.Do},
	phases.Do:      {phases.Iterate, phases.QA},
	phases.Iterate: {phases.Do, phases.QA},
	phases.QA:      {phases.Do, phases.Iterate, phases.Report},
	phases.Report:  {phases.Archived},
}

// legalMoves lists the phases that the sprint may move to, once work, gates and trust allow.
func legalMoves(s *State) []phases.Phase {
	moves := usualMoves[s.Phase]
	if next := s.NextPhase(); next != s.Phase && !slices.Contains(moves, next) {
		return immutable.Append(moves, next)
	}
	return slices.Clone(moves)
}

// NextPhase is the phase that a driver moves to now. It is the current one while that has work left.
func (s State) NextPhase() phases.Phase {
	if s.Phase == "" || s.Stories.allDropped() {
		return s.Phase
	}
	switch due := duePhase(&s); {
	case due == phases.Do && s.Phase.After(phases.Do):
		return phases.Iterate
	case due == phases.Archived && gateRegressed(&s):
		return phases.Report
	case !due.After(s.Phase) && !phases.QA.After(s.Phase):
		return due
	case !due.After(s.Phase):
		return s.Phase
	case s.building() && s.MayIterate():
		return phases.Iterate
	case s.building():
		return phases.QA
	default:
		return phases.All()[slices.Index(phases.All(), s.Phase)+1]
	}
}

// requirePhase refuses work in a phase that it does not belong to. A journal about a pull request has no phases.
func requirePhase(s *State, what string, phases ...phases.Phase) error {
	if s.Phase != "" && !slices.Contains(phases, s.Phase) {
		return Refuse("%s belongs to the phase %s, and %s is in %s", what, phases[0], s.ID, s.Phase)
	}
	return nil
}

// PhaseMoved takes a sprint across one boundary. Nothing else changes its phase.
type PhaseMoved struct {
	From phases.Phase `json:"from"`
	To   phases.Phase `json:"to"`
	// Approved means that the user allowed this one move.
	Approved bool   `json:"approved,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

func (f PhaseMoved) validate(s *State) error {
	if f.From != s.Phase {
		return Refuse("%s is in %s, not %s", s.ID, s.Phase, f.From)
	}
	if err := MayMove(*s, f.To); err != nil {
		return err
	}
	if !f.Approved && s.Trust.NeedsApproval(f.To) {
		return Refuse("at trust %s, the move from %s to %s needs your approval: add --approve", s.Trust, f.From, f.To)
	}
	return nil
}

func (f PhaseMoved) apply(s *State, at time.Time) error {
	s.Phase = f.To
	s.Moves = immutable.Append(s.Moves, Move{f, s.Trust, at})
	s.Stops.liftApproval()
	s.Stops.liftGateStop()
	return nil
}

// MayMove says why the sprint cannot move to a phase even with approval, or returns nil.
func MayMove(s State, to phases.Phase) error {
	switch legal := legalMoves(&s); {
	case !s.IsSprint():
		return requireSprint(&s, "phases")
	case len(legal) == 0:
		return Refuse("%s is in %s, its last phase", s.ID, s.Phase)
	case !slices.Contains(legal, to):
		return Refuse("%s cannot move from %s to %s: it can move to %s, and `scrum archive` ends it from any phase", s.ID, s.Phase, to, text.List(legal))
	case len(s.Calls.Running) > 0:
		return Refuse("call %s has no result yet: `scrum resume` collects it", s.Calls.Running[0].ID)
	case !s.leaves(to):
		return nil
	case !duePhase(&s).After(s.Phase) || s.Stories.allDropped():
		return Refuse("%s has work left in %s (%s): `scrum start` does it", s.ID, s.Phase, s.Phase.Work())
	}
	var failed, unmeasured []gates.ID
	for _, reading := range ExitReadings(s, to) {
		switch reading.Result {
		case gates.Failed:
			failed = append(failed, reading.Gate)
		case gates.Unmeasured:
			unmeasured = append(unmeasured, reading.Gate)
		}
	}
	switch {
	case len(failed) > 0:
		return Refuse("%s cannot leave %s while a gate fails (%s), and no approval overrides that: see `scrum status`", s.ID, s.Phase, text.List(failed))
	case len(unmeasured) > 0:
		return Refuse("%s cannot leave %s while a gate is unmeasured (%s): `scrum start` measures it", s.ID, s.Phase, text.List(unmeasured))
	default:
		return nil
	}
}

// crossing is what a driver does where a phase has no work left. One of its fields is set.
type crossing struct {
	// measure lists the gates that have to be measured first.
	measure []gates.Gate
	// fact carries the sprint on.
	fact Fact
	stop Stop
}

// atBoundary reports whether the sprint has to change its phase, or to iterate, before its stage can go on.
func atBoundary(s *State) bool {
	return s.NextPhase() != s.Phase || s.Phase == phases.Iterate && duePhase(s).After(phases.Iterate) && !s.Stories.allDropped()
}

// boundary decides how the sprint leaves a phase that has no work left.
func boundary(s *State) crossing {
	next := s.NextPhase()
	if next == s.Phase {
		return crossing{fact: iteration(s)}
	}
	readings := ExitReadings(*s, next)
	var due []gates.Gate
	for _, reading := range readings {
		if gate, _ := s.Gates().Named(reading.Gate); reading.Result == gates.Unmeasured && !gate.Free() {
			due = append(due, gate)
		}
	}
	if len(due) > 0 {
		return crossing{measure: due}
	}
	if stop := gateStop(s, readings); stop != nil {
		return crossing{stop: *stop}
	}
	if s.Trust.NeedsApproval(next) {
		detail := fmt.Sprintf("At trust %s, the move from %s to %s (%s) needs your approval.", s.Trust, s.Phase, next, next.Work())
		if next == phases.Report && gateRegressed(s) {
			detail = "A gate no longer passes, so the sprint has to go back. " + detail
		}
		return crossing{stop: Stop{Cause: CauseApproval, Detail: detail}}
	}
	return crossing{fact: PhaseMoved{From: s.Phase, To: next}}
}

// Cross returns the facts that take a sprint over the boundary that it is at, or
// stop it there, and the target without the approvals that they use. Boundaries
// with nothing between them are crossed together, and so share a commit.
func Cross(s State, target Target) (facts []Fact, left Target, err error) {
	for sprintWork(&s, target).Task == DoCross {
		next, crossing := s.NextPhase(), boundary(&s)
		step := ComputedGateFacts(s, next)
		switch {
		case crossing.fact != nil:
			step = append(step, crossing.fact)
		case crossing.stop.Cause == CauseApproval && slices.Contains(target.Approved, next):
			step = append(step, PhaseMoved{From: s.Phase, To: next, Approved: true, Reason: target.Reason})
			target.Approved = immutable.Filter(target.Approved, func(phase phases.Phase) bool { return phase != next })
		default:
			step = append(step, StopFacts(s, crossing.stop)...)
		}
		if s, err = s.After(step...); err != nil {
			return nil, target, err
		}
		facts = append(facts, step...)
	}
	return facts, target, nil
}

// MeasurementFacts returns the facts that record the numbers of the gates that were due, with a stop where one has none.
func MeasurementFacts(due []gates.Gate, measurements []gates.Measurement) []Fact {
	facts := []Fact{GatesMeasured{Measurements: measurements}}
	detail := ""
	for i, m := range measurements {
		if reading := due[i].Read(m); reading.Result == gates.Unmeasured {
			detail += "\n- " + reading.String()
		}
	}
	if detail == "" {
		return facts
	}
	detail = "An unmeasured gate never passes. `gates:` in " + config.Path + " can give it a command, or let it go with `hold: false`; `scrum resume --reload-config` reads that.\n" + detail
	return append(facts, Blocked{Stop: Stop{Cause: CauseCouldNotRule, Role: roles.GateMeasurer, Detail: detail}})
}

// ComputedGateFacts returns the fact that records the gate values which the program
// computes for a move, or none if the journal has them already.
func ComputedGateFacts(s State, to phases.Phase) []Fact {
	news := s.Gates().Unrecorded(ExitReadings(s, to))
	if len(news) == 0 {
		return nil
	}
	return []Fact{GatesMeasured{Measurements: news}}
}

// downgradeScore is the trust score needed to lower trust by two or more levels at once.
const downgradeScore = 80

// TrustChanged sets a sprint's level, or that of a master plan's sprints to come. One that changes nothing is recorded too.
type TrustChanged struct {
	From   phases.Trust `json:"from"`
	To     phases.Trust `json:"to"`
	Reason string       `json:"reason,omitempty"`
	// Score is the repository's trust score at the time, if it had one.
	Score  *float64 `json:"score,omitempty"`
	Forced bool     `json:"forced,omitempty"`
}

func (f TrustChanged) validate(s *State) error {
	if err := requireSprint(s, "trust level"); err != nil {
		return err
	}
	if f.From != s.Trust || !slices.Contains(phases.TrustLevels(), f.To) {
		return Refuse("the trust of %s is %s, and cannot go from %q to %q", s.ID, s.Trust, f.From, f.To)
	}
	if f.From.Above(f.To) >= 2 && !f.Forced && (f.Score == nil || *f.Score < downgradeScore) {
		score := "there is no finished sprint to compute one from"
		if f.Score != nil {
			score = fmt.Sprintf("it is %.0f", *f.Score)
		}
		return Refuse("lowering trust from %s to %s needs a trust score of %d, and %s: go down one level, or run `scrum trust %s --to %[2]s --force`", f.From, f.To, downgradeScore, score, s.ID)
	}
	return nil
}

func (f TrustChanged) apply(s *State, _ time.Time) error {
	s.Trust = f.To
	s.TrustChanges = immutable.Append(s.TrustChanges, f)
	if !s.Trust.NeedsApproval(s.NextPhase()) {
		s.Stops.liftApproval()
	}
	return nil
}
