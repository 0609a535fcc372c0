package sprints

import (
	"slices"
	"strings"
	"time"
)

// Rerouted gives a role, or a role on one lane, to another agent, model or
// effort from its next call on. It outlasts a reloaded configuration.
type Rerouted struct {
	Seat
	Casting Casting `json:"route"`
	Reason  string  `json:"reason,omitempty"`
}

func (f Rerouted) apply(s *State, at time.Time) error {
	if !slices.Contains(Roles(), f.Role) {
		return refuse("there is no role %.40q: use one of %s", f.Role, joined(Roles()))
	}
	if f.Casting == (Casting{}) {
		return refuse("a route needs an agent, a model or an effort")
	}
	if f.Story != "" {
		if _, err := s.openLane(f.Story); err != nil {
			return err
		}
		if f.Role != TechLead && f.Role != LeanPanel && !slices.Contains(laneRoles(FullReview), f.Role) {
			return refuse("the %s works on no single lane: leave the lane out", f.Role)
		}
	}
	if f.Role == Auditor {
		if err := s.requirePause("replacing the auditor"); err != nil {
			return err
		}
		if strings.TrimSpace(f.Reason) == "" {
			return refuse("the auditor is replaced only with a reason: add --reason")
		}
	}
	s.Reroutes = with(s.Reroutes, f.Seat, f.Casting.over(s.seated(f.Seat)))
	what := string(f.Role) + " to " + s.ownRoute(f.Seat).String()
	return s.change(Change{Kind: ChangeRerouted, Story: f.Story, What: what, Reason: f.Reason, Time: at})
}

// seated is the casting of a seat, before any specialist, escalation or fallback.
func (s State) seated(seat Seat) Casting {
	for _, at := range []Seat{seat, {Role: seat.Role}} {
		if casting, rerouted := s.Reroutes[at]; rerouted {
			return casting
		}
	}
	return s.Config.casting(seat.Role)
}

// ownRoute is who takes a seat, before any specialist, escalation or fallback.
func (s State) ownRoute(seat Seat) Route { return s.Config.route(s.seated(seat), seat.Role, "") }
