package sprints

import (
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Rerouted gives a role, or a role on one lane, to another agent, model or
// effort from its next call on. It outlasts a reloaded configuration.
type Rerouted struct {
	calls.Assignee
	Casting config.AgentChoice `json:"route"`
	Reason  string             `json:"reason,omitempty"`
}

func (f Rerouted) validate(s *State) error {
	if !slices.Contains(roles.All(), f.Role) {
		return refuse("there is no role %.40q: use one of %s", f.Role, text.List(roles.All()))
	}
	if f.Casting == (config.AgentChoice{}) {
		return refuse("a route needs an agent, a model or an effort")
	}
	if f.Story != "" {
		if _, err := requireOpenLane(s, f.Story); err != nil {
			return err
		}
		if f.Role != roles.TechLead && f.Role != roles.Implementer && !slices.Contains(s.Rules.Pipelines.Callers(), f.Role) {
			return refuse("the %s works on no single lane: leave the lane out", f.Role)
		}
	}
	if f.Role == roles.Auditor {
		if err := requirePause(s, "replacing the auditor"); err != nil {
			return err
		}
		if strings.TrimSpace(f.Reason) == "" {
			return refuse("the auditor is replaced only with a reason: add --reason")
		}
	}
	return requireChangeable(s)
}

func (f Rerouted) apply(s *State, at time.Time) error {
	s.Reroutes = immutable.Set(s.Reroutes, f.Assignee, f.Casting.Over(s.seated(f.Assignee)))
	what := string(f.Role) + " to " + s.ownRoute(f.Assignee).String()
	s.change(Change{Kind: ChangeRerouted, Story: f.Story, What: what, Reason: f.Reason, Time: at})
	return nil
}

// seated is the casting of a seat, before any specialist, escalation or fallback.
func (s State) seated(seat calls.Assignee) config.AgentChoice {
	for _, at := range []calls.Assignee{seat, {Role: seat.Role}} {
		if casting, rerouted := s.Reroutes[at]; rerouted {
			return casting
		}
	}
	return s.Config.ChoiceFor(seat.Role)
}

// ownRoute is who takes a seat, before any specialist, escalation or fallback.
func (s State) ownRoute(seat calls.Assignee) config.Route {
	return s.Config.Resolve(s.seated(seat), seat.Role, "")
}
